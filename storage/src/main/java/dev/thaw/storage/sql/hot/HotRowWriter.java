package dev.thaw.storage.sql.hot;

import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Writes a topic's records as rows, in the layout of its table. Not thread-safe. */
public interface HotRowWriter {
  /** Takes in the table's metadata, and adds the columns that are known without a record. */
  default void prepare() {}

  Output open();

  /** The files for one range of one partition. */
  interface Output extends AutoCloseable {
    /** Announces the records that are about to be written. */
    default void lookAhead(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records) {}

    void write(ConsumerRecord<ByteBuffer, ByteBuffer> record, OffsetDateTime now);

    List<DataFile> finish();

    /** An unfinished file is left to expire. */
    @Override
    void close();
  }
}
