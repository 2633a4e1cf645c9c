package dev.thaw.storage.sql.hot;

import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Makes rows of a topic's records, in the layout of its table. For one thread. */
public interface HotRowWriter {
  /** Takes in the table's state, and gives it the columns that are known without a record. */
  default void prepare() {}

  Output open();

  /** Files for some records of one partition. */
  interface Output extends AutoCloseable {
    /** Gives the records that are about to be written. */
    default void lookAhead(List<ConsumerRecord<ByteBuffer, ByteBuffer>> records) {}

    void write(ConsumerRecord<ByteBuffer, ByteBuffer> record, OffsetDateTime now);

    List<DataFile> finish();

    /** An unfinished file is left to expire. */
    @Override
    void close();
  }
}
