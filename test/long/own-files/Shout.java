package example;

import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.transforms.Transformation;

/** A user's transform. It throws on a record that has no `name`, such as a marker or a heartbeat. */
public class Shout<R extends ConnectRecord<R>> implements Transformation<R> {
  public R apply(R record) {
    Struct row = (Struct) record.value();
    String name = row.getString("name");
    if (name != null) row.put("name", name.toUpperCase(Locale.ROOT));
    return record;
  }

  public ConfigDef config() {
    return new ConfigDef();
  }

  public void configure(Map<String, ?> settings) {}

  public void close() {}

  /** A user's Spark application, which gives up. */
  public static class Job {
    public static void main(String[] args) {
      throw new IllegalStateException("no such table: " + args[0]);
    }
  }
}
