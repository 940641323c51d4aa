import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;

/** Writes a trust store with the JDK's authorities and those of some PEM files: TrustStore.java OUT PEM... */
class TrustStore {
  public static void main(String[] args) throws Exception {
    var own = Path.of(System.getProperty("java.home"), "lib", "security", "cacerts").toFile();
    var jdk = KeyStore.getInstance(own, (char[]) null);
    // Unlike PKCS12, this format gives up its certificates without a password.
    var store = KeyStore.getInstance("JKS");
    store.load(null, null);
    for (var alias : java.util.Collections.list(jdk.aliases())) {
      store.setCertificateEntry(alias, jdk.getCertificate(alias));
    }
    for (int index = 1; index < args.length; index++) {
      try (var pem = new FileInputStream(args[index])) {
        for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
          store.setCertificateEntry("machine-" + store.size(), certificate);
        }
      }
    }
    try (var out = new FileOutputStream(args[0])) {
      store.store(out, new char[0]);
    }
  }
}
