package dev.thaw.perf.clients;

import static java.util.Objects.requireNonNull;

import dev.thaw.perf.rig.FilledTopic;
import dev.thaw.testkit.KafkaSocket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FetchResponse;

/**
 * A client that fetches with the Java consumer's limits, and decodes no record. It checks each
 * batch's CRC and that the offsets follow on.
 */
public final class BareReplay {
  private static final int VERSION = 17;
  private static final int DEFAULT_PARTITION_BYTES = 1 << 20;

  private BareReplay() {}

  /** In MB of values a second. */
  public static double speed(String bootstrap, FilledTopic filled) {
    return speed(bootstrap, filled, DEFAULT_PARTITION_BYTES);
  }

  public static double speed(String bootstrap, FilledTopic filled, int partitionBytes) {
    List<Long> ends = filled.topic().ends();
    long[] next = new long[ends.size()];
    long count = 0;
    try (KafkaSocket wire =
        new KafkaSocket(Integer.parseInt(bootstrap.substring(bootstrap.indexOf(':') + 1)))) {
      long start = System.nanoTime();
      while (count < filled.produced().count()) {
        FetchRequestData.FetchTopic topic =
            new FetchRequestData.FetchTopic().setTopicId(filled.topic().id());
        for (int i = 0; i < next.length; i++) {
          if (next[i] < ends.get(i)) {
            topic
                .partitions()
                .add(
                    new FetchRequestData.FetchPartition()
                        .setPartition(i)
                        .setFetchOffset(next[i])
                        .setPartitionMaxBytes(partitionBytes));
          }
        }
        FetchRequestData request =
            new FetchRequestData()
                .setMaxWaitMs(500)
                .setMinBytes(1)
                .setMaxBytes(50 << 20)
                .setTopics(List.of(topic));
        for (FetchResponseData.PartitionData data :
            wire.call(request, VERSION, new FetchResponseData()).responses().get(0).partitions()) {
          count += take(data, next);
        }
      }
      return filled.workload().megabytes() / ((System.nanoTime() - start) / 1e9);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long take(FetchResponseData.PartitionData data, long[] next) {
    Errors.forCode(data.errorCode()).maybeThrow();
    long count = 0;
    for (RecordBatch batch : FetchResponse.recordsOrFail(data).batches()) {
      batch.ensureValid();
      if (batch.baseOffset() != next[data.partitionIndex()]) {
        throw new IllegalStateException("a batch does not follow on: " + batch);
      }
      next[data.partitionIndex()] = batch.nextOffset();
      count += requireNonNull(batch.countOrNull());
    }
    return count;
  }
}
