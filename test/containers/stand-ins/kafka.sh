#!/bin/bash
# As Confluent's image: KAFKA_SOME_NAME becomes the broker's some.name, and CLUSTER_ID formats the storage.
set -euo pipefail

settings=/etc/kafka/kafka.properties
echo log.dirs=/var/lib/kafka/data >$settings
for variable in "${!KAFKA_@}"; do
  [[ $variable == *_OPTS ]] && continue
  name=${variable#KAFKA_}
  name=${name,,}
  echo "${name//_/.}=${!variable}" >>$settings
done

read -ra options <<<"${KAFKA_JVM_PERFORMANCE_OPTS:-}"
java=(java -Xmx1g "${options[@]}" -Dlog4j2.level=warn -cp '/usr/share/java/kafka/*')
"${java[@]}" kafka.tools.StorageTool format --ignore-formatted --cluster-id="$CLUSTER_ID" --config=$settings
exec "${java[@]}" kafka.Kafka $settings
