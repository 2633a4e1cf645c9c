package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.trim.GroupLookup;
import dev.thaw.storage.archive.trim.KafkaTrimmer;
import dev.thaw.storage.archive.trim.TrimPlan;
import dev.thaw.storage.kafka.TopicReader;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A trim that has been planned, and waits for a look at the groups that began after that. */
public final class PendingTrim {
  private final ArchiverContext archiver;
  private final ArchiveTable table;
  private final ArchiveClaims claims;
  private final ProblemLog problems;
  private final TrimPlan plan;
  private final long planned = System.nanoTime();
  private GroupLookup.@Nullable Round round;

  PendingTrim(
      ArchiverContext archiver,
      ArchiveTable table,
      ArchiveClaims claims,
      ProblemLog problems,
      TrimPlan plan) {
    this.archiver = archiver;
    this.table = table;
    this.claims = claims;
    this.problems = problems;
    this.plan = plan;
  }

  /**
   * Whether it is time to {@link #finish}. That then waits for the groups only if their round went
   * stale while this topic waited for its turn, as the next one would too.
   */
  public boolean isDue() {
    return !plan.needsGroups() || (round == null ? round() : round).isDone();
  }

  /** Returns how many offsets went. */
  public long finish(TopicReader reader, BooleanSupplier calledOff) {
    TrimPlan trim = plan.given(() -> round().groups(), archiver.group());
    problems.report(trim.holds());
    if (trim.doomed().isEmpty()) {
      return 0;
    }
    try {
      claims.write(table, true);
    } catch (RuntimeException e) {
      throw new IllegalStateException(
          "nothing was trimmed, because Thaw cannot claim the records for their table", e);
    }
    KafkaTrimmer.requireFiles(table, trim);
    // A group may have started or gone back while the files were checked.
    trim = trim.given(() -> round().groups(), archiver.group());
    // This comes last, since the log may be truncated or the table rolled back at any time.
    CopyPlan now = CopyPlan.check(table, reader, trim.doomed().keySet());
    // Those checks can take minutes, in which the operator may have paused trimming.
    if (calledOff.getAsBoolean()) {
      return 0;
    }
    return KafkaTrimmer.trim(
        table,
        trim.only(
            (partition, range) ->
                now.sound().contains(partition) && now.progress().end(partition) >= range.to()));
  }

  private GroupLookup.Round round() {
    if (round == null || round.isStale()) {
      round = archiver.groups().since(planned);
    }
    return round;
  }
}
