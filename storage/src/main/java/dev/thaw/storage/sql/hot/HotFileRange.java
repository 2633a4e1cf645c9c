package dev.thaw.storage.sql.hot;

import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * Every record that Kafka had in some offsets of one partition.
 *
 * @param epoch the leader epoch at its end, or -1
 * @param files none if the offsets hold no record
 */
public record HotFileRange(Range offsets, int epoch, List<DataFile> files) {
  long rows() {
    return files.stream().mapToLong(DataFile::recordCount).sum();
  }

  long bytes() {
    return files.stream().mapToLong(DataFile::fileSizeInBytes).sum();
  }

  /** Where to go on, so that the broker checks that this is still part of its log. */
  OffsetAndMetadata end() {
    return TopicReader.position(offsets.to(), epoch);
  }
}
