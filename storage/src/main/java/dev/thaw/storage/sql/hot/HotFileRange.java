package dev.thaw.storage.sql.hot;

import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * The hot files with every record that Kafka had in one range of a partition.
 *
 * @param epoch the leader epoch at the range's end, or -1
 * @param files empty if the offsets hold no record
 */
public record HotFileRange(Range offsets, int epoch, List<DataFile> files) {
  long rows() {
    return files.stream().mapToLong(DataFile::recordCount).sum();
  }

  long bytes() {
    return files.stream().mapToLong(DataFile::fileSizeInBytes).sum();
  }

  /** The position to read on from. Its epoch makes the broker check for truncation. */
  OffsetAndMetadata end() {
    return TopicReader.position(offsets.to(), epoch);
  }
}
