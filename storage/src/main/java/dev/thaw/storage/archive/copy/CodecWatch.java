package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.CodecProbe;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.table.layout.ThawLayout;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/**
 * Notes in a table how its topic's producers compress, since Kafka may have no record left to show
 * it by the time of a replay. For one thread.
 */
final class CodecWatch {
  private final ArchiverContext context;
  private final ArchiveTable table;
  private final ProblemLog problems;
  private Instant nextLook = Instant.MIN;

  CodecWatch(ArchiverContext context, ArchiveTable table, ProblemLog problems) {
    this.context = context;
    this.table = table;
    this.problems = problems;
  }

  /** Looks at offsets that have just been archived. A failure holds up no record. */
  void after(List<PartitionCopyTask> tasks) {
    Instant now = context.clock().instant();
    if (now.isBefore(nextLook)) {
      return;
    }
    PartitionCopyTask largest =
        Collections.max(tasks, Comparator.comparingLong(task -> task.offsets().size()));
    try {
      Optional<BatchCodec> codec =
          new CodecProbe(context.admin(), context.clientProperties())
              .of(new TopicPartition(table.topic().name(), largest.partition()), largest.offsets());
      codec.ifPresent(this::note);
      nextLook = codec.isPresent() ? now.plus(CodecProbe.GOOD_FOR) : now;
    } catch (RuntimeException e) {
      problems.warn("cannot tell how its producers compress: " + ErrorCauses.describe(e));
      nextLook = now.plus(CodecProbe.GOOD_FOR);
    }
  }

  /** A topic that was never compressed costs no commit. */
  private void note(BatchCodec codec) {
    String noted =
        table
            .iceberg()
            .properties()
            .getOrDefault(ThawLayout.PRODUCER_CODEC, BatchCodec.NONE.toString());
    if (!noted.equals(codec.toString())) {
      table.edit(edit -> edit.setProperties(Map.of(ThawLayout.PRODUCER_CODEC, codec.toString())));
    }
  }
}
