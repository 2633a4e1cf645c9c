package dev.thaw.proxy.route.served;

import dev.thaw.storage.replay.settings.TableBinding;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * A topic whose history Thaw serves.
 *
 * @param earlier the table that has the offsets from before {@code source} begins
 * @param named listed by name, so that a missing table is a fault rather than "no history"
 */
public record ServedTopic(
    TableBinding source, Optional<TableBinding> earlier, boolean named, Policy policy) {
  public enum Watermark {
    BROKER_START,
    ARCHIVE_END
  }

  public enum OnHole {
    SKIP,
    FAIL
  }

  public enum DeleteRecords {
    REFUSE,
    HOT_ONLY
  }

  /** Says whose first offset is reported as the earliest. */
  public enum Earliest {
    ARCHIVE,
    KAFKA
  }

  /** How cold batches are compressed. {@code AUTO} follows the topic's producers. */
  public enum Compression {
    AUTO,
    NONE,
    LZ4,
    ZSTD,
    SNAPPY,
    GZIP
  }

  public record Policy(
      Watermark watermark,
      OnHole onHole,
      DeleteRecords deleteRecords,
      Earliest earliest,
      Compression compression) {}

  public String name() {
    return source.topic();
  }

  public TableIdentifier table() {
    return source.id();
  }

  public boolean hasStandIn() {
    return source.hasStandIn();
  }

  /** Returns the topic's tables, the newest first. */
  public List<TableBinding> tables() {
    return Stream.concat(Stream.of(source), earlier.stream()).toList();
  }
}
