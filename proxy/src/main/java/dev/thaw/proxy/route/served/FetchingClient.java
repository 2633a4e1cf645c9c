package dev.thaw.proxy.route.served;

import dev.thaw.storage.record.BatchCodec;
import java.util.List;
import java.util.Set;

/**
 * Who sent a fetch.
 *
 * @param address its IP address, as text
 * @param software the library that it named on this connection, or empty
 */
public record FetchingClient(String address, String id, String software, short fetchVersion) {
  /** A service mesh hands over remote traffic from other loopback addresses, such as 127.0.0.6. */
  private static final Set<String> LOCAL = Set.of("127.0.0.1", "0:0:0:0:0:0:0:1");

  /** The names and default ids of the libraries that decode only gzip unless more is installed. */
  private static final List<String> GZIP_ONLY = List.of("kafkajs", "kafka-python", "aiokafka");

  private static final int FIRST_FETCH_WITH_ZSTD = 10;
  private static final int LAST_FETCH_OF_KAFKA_GO = 10;

  /**
   * KafkaJS 2.2 and kafka-python 2.3 stop below this, so it vouches for a client without a name.
   */
  private static final int FIRST_FETCH_WITH_TOPIC_IDS = 13;

  /** kafka-go and kafka-python 2.0 show a control record as data, and name no library. */
  public boolean skipsControlRecords() {
    return !software.isEmpty() || fetchVersion > LAST_FETCH_OF_KAFKA_GO;
  }

  public boolean isLocal() {
    return LOCAL.contains(address);
  }

  /**
   * Returns the producers' codec, which the topic's consumers decode already, unless this client
   * shows that it may not. Every client has gzip.
   */
  BatchCodec likeProducers(BatchCodec codec) {
    boolean mayLack =
        (codec == BatchCodec.ZSTD && fetchVersion < FIRST_FETCH_WITH_ZSTD) || isGzipOnly(id);
    return mayLack && codec != BatchCodec.NONE ? BatchCodec.GZIP : codec;
  }

  /** Returns a codec that the producers do not use only if this client shows that it has it. */
  BatchCodec unlikeProducers(BatchCodec codec) {
    boolean hasEveryCodec =
        software.isEmpty() ? fetchVersion >= FIRST_FETCH_WITH_TOPIC_IDS : !isGzipOnly(software);
    return hasEveryCodec || codec == BatchCodec.NONE ? likeProducers(codec) : BatchCodec.GZIP;
  }

  public ColdReadQuota.Client forQuota() {
    return new ColdReadQuota.Client(address, id);
  }

  private static boolean isGzipOnly(String name) {
    return GZIP_ONLY.stream().anyMatch(name::startsWith);
  }
}
