package dev.thaw.proxy.route.served;

import dev.thaw.storage.record.BatchCodec;
import java.util.List;
import java.util.Set;

/**
 * Who sent a fetch.
 *
 * @param address its IP address, as text
 */
public record FetchingClient(String address, String id, short fetchVersion) {
  /** A service mesh hands over remote traffic from other loopback addresses, such as 127.0.0.6. */
  private static final Set<String> LOCAL = Set.of("127.0.0.1", "0:0:0:0:0:0:0:1");

  /** The default ids of the libraries that decode only gzip unless more is installed. */
  private static final List<String> GZIP_ONLY = List.of("kafkajs", "kafka-python", "aiokafka");

  private static final int FIRST_FETCH_WITH_ZSTD = 10;

  public boolean isLocal() {
    return LOCAL.contains(address);
  }

  /**
   * Returns {@code wanted} unless this client may be unable to decode it. Every client has gzip.
   */
  public BatchCodec orFallback(BatchCodec wanted) {
    boolean mayLack =
        wanted != BatchCodec.NONE
            && ((wanted == BatchCodec.ZSTD && fetchVersion < FIRST_FETCH_WITH_ZSTD)
                || GZIP_ONLY.stream().anyMatch(id::startsWith));
    return mayLack ? BatchCodec.GZIP : wanted;
  }

  public ColdReadQuota.Client forQuota() {
    return new ColdReadQuota.Client(address, id);
  }
}
