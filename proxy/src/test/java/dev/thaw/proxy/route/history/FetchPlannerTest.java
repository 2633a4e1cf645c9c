package dev.thaw.proxy.route.history;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The routing rules. Unless a row says otherwise, the log ends at 150. */
class FetchPlannerTest {
  private static final long END = 150;

  /** Covers 10 to 99, with holes at 30 to 39 and 50 to 59. */
  private static final OffsetCoverage COVERAGE =
      new OffsetCoverage(10, 100, 0, 100, List.of(new Range(30, 40), new Range(50, 60)), List.of());

  private static final Map<String, FetchPlanner.TableFacts> TABLES =
      Map.of(
          "archive", archive(COVERAGE),
          "preferred", table(COVERAGE, true, true, true),
          "unverified",
              archive(new OffsetCoverage(0, 100, 0, 80, List.of(), List.of(new Range(80, 100)))),
          "foreign", table(OffsetCoverage.of(new Range(10, 100)), false, true, false),
          "too-long", table(OffsetCoverage.of(new Range(10, 200)), false, true, false),
          "rebuilt", table(OffsetCoverage.of(new Range(10, 100)), false, false, false),
          "early", table(OffsetCoverage.of(new Range(2, 8)), false, true, false),
          "no-partition", table(null, true, true, false));

  @Test
  void rowsThatMayBeLostAreAHoleAndNotAGap() {
    assertThat(plan(70, 100, "fresh", "unverified")).isEqualTo("read to 80");
    assertThat(plan(80, 100, "fresh", "unverified"))
        .startsWith("fail: offsets 80-99 were archived, but table t has no rows there");
  }

  @ParameterizedTest(name = "offset {0}, log start {1}, archive-end {2}: {3}")
  @CsvSource({
    "9, 80, false, pass on",
    "10, 80, false, read to 30",
    "10, 20, false, read to 20",
    "30, 80, false, read to 50 over 30-39",
    "59, 80, false, read to 80 over 50-59",
    "60, 80, false, read to 80",
    "80, 80, false, pass on",
    "80, 80, true, read to 100",
    "100, 80, true, pass on",
    "99, 120, false, read to 100",
    "105, 120, true, read to 120 over 100-119",
    "120, 120, false, pass on"
  })
  void decidesWhoAnswersAndHowFar(long offset, long logStart, boolean archiveEnd, String expected) {
    String options = archiveEnd ? "archive-end" : "";
    String cached = plan(offset, logStart, options, "archive");
    String plan =
        cached.equals("refresh") ? plan(offset, logStart, options + " fresh", "archive") : cached;
    assertThat(
            plan.contains("read")
                ? plan.replaceAll("claims then | unless keys revive", "")
                : "pass on")
        .isEqualTo(expected);
  }

  @ParameterizedTest(name = "offset {0}, log start {1}, {2}, tables {3}: {4}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # Cached facts may serve records, but never move a consumer past an offset.
           20 |  80 | cached             | archive            | read to 30
            9 |  80 | cached             | archive            | refresh
           30 |  80 | cached             | archive            | refresh
          105 | 120 | cached             | archive            | refresh
           90 |  80 | cached             | archive            | refresh
           20 |  80 | cached             | none               | refresh
          # Claims are checked wherever no table covers the offset.
            9 |  80 | fresh              | archive            | claims then KeepBrokerError
           20 |  80 | fresh              | none               | claims then KeepBrokerError
           20 |  80 | fresh              | no-partition       | claims then KeepBrokerError
          105 | 120 | fresh              | archive            | claims then read to 120 over 100-119
           30 |  80 | fresh              | archive            | read to 50 over 30-39
           30 |  80 | fresh on-hole-fail | archive            | one offset in 30-39
          105 | 120 | fresh on-hole-fail | archive            | claims then one offset in 100-119
          # An offset that the leader has was refused by a follower.
           80 |  80 | fresh              | more               | AskTheLeader
          150 |  80 | fresh              | more               | AskTheLeader
          151 |  80 | fresh              | more               | KeepBrokerError
          # An earlier table is loaded only when it is needed, and answers below the newer one's start.
           20 |  80 | cached             | more               | next table
           20 |  80 | cached             | archive more       | read to 30
            5 |  80 | cached             | archive more       | next table
            5 |  80 | cached             | archive early      | read to 8
            5 |  80 | cached             | no-partition early | read to 8
            8 |  80 | fresh              | archive early      | claims then read to 10 over 8-9
            1 |  80 | fresh              | archive early      | claims then KeepBrokerError
           90 |  80 | archive-end        | no-partition foreign | refresh
          # Only an exact, verified table answers for offsets that the broker still has.
           90 |  80 | archive-end        | archive            | read to 100 unless keys revive
           90 |  80 | cached             | preferred          | read to 100 unless keys revive
           70 |  60 | archive-end        | unverified         | refresh
           90 |  80 | archive-end        | rebuilt            | refresh
          # Above the log start, the broker may have what another writer's table lacks.
           70 |  80 | archive-end        | foreign            | read to 80
           90 |  80 | archive-end        | foreign            | read to 100 or a gap
           90 |  80 | archive-end        | too-long           | leave 90-199 to the broker
          """)
  void plansAFetchThatTheBrokerRefused(
      long offset, long logStart, String options, String tables, String expected) {
    assertThat(plan(offset, logStart, options, tables)).isEqualTo(expected);
  }

  @Test
  void aReadStopsAtTheArchiveEndWhateverHolesAreRecordedBeyondIt() {
    OffsetCoverage edited =
        new OffsetCoverage(0, 100, 0, 100, List.of(new Range(110, 120)), List.of());
    assertThat(
            describe(
                new FetchPlanner(policy(false, ServedTopic.OnHole.FAIL), 90)
                    .plan(new LogBounds(END, END, END), true, List.of(archive(edited)), false)))
        .isEqualTo("read to 100");
  }

  @Test
  void noKeyCanReviveWhereTheArchiveHasTheWholeLog() {
    assertThat(
            describe(
                new FetchPlanner(policy(true, ServedTopic.OnHole.SKIP), 90)
                    .plan(new LogBounds(80, 100, 100), false, List.of(archive(COVERAGE)), false)))
        .isEqualTo("read to 100");
  }

  @ParameterizedTest(name = "offset {0}, archive-end {1}, table {2}, stale {3}, compacted {4}: {5}")
  @CsvSource(
      textBlock =
          """
           20, false, archive,    false, false, UNCHANGED
           20, true,  archive,    false, false, BEYOND_LOG
           20, false, preferred,  true,  true,  BEYOND_LOG
            9, true,  archive,    false, false, UNCHANGED
          100, true,  archive,    false, true,  UNCHANGED
           20, true,  rebuilt,    false, false, UNCHANGED
           20, true,  unverified, false, false, UNCHANGED
           20, true,  none,       true,  false, UNCHANGED
           20, true,  none,       true,  true,  UNDECIDED
          100, true,  archive,    true,       , UNDECIDED
          """)
  void choosesTheOffsetThatTheBrokerSees(
      long offset,
      boolean archiveEnd,
      String table,
      boolean stale,
      Boolean compacted,
      BrokerOffset expected) {
    Optional<CleanupPolicy> cleanup =
        Optional.ofNullable(compacted)
            .map(compacts -> new CleanupPolicy(compacts, true, -1, -1, Duration.ZERO));
    assertThat(
            new FetchPlanner(policy(archiveEnd, ServedTopic.OnHole.SKIP), offset)
                .brokerOffset(Optional.ofNullable(TABLES.get(table)), stale, cleanup))
        .isEqualTo(expected);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "UNCHANGED, OFFSET_OUT_OF_RANGE, NOT_LEADER_OR_FOLLOWER",
    "UNDECIDED, OFFSET_OUT_OF_RANGE, NOT_LEADER_OR_FOLLOWER",
    "BEYOND_LOG, NONE, NONE",
    "AFTER_GAP, NONE, NONE"
  })
  void aClientIsRefusedOnlyTheOffsetThatItAskedFor(
      BrokerOffset sent, Errors passOn, Errors askTheLeader) {
    assertThat(FetchPlanner.error(new ColdAnswer.KeepBrokerError(), sent)).isEqualTo(passOn);
    assertThat(FetchPlanner.error(new ColdAnswer.AskTheLeader(), sent)).isEqualTo(askTheLeader);
    assertThat(FetchPlanner.error(new ColdAnswer.OutOfRange(), sent))
        .isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
  }

  static ServedTopic.Policy policy(boolean archiveEnd, ServedTopic.OnHole onHole) {
    return new ServedTopic.Policy(
        archiveEnd ? ServedTopic.Watermark.ARCHIVE_END : ServedTopic.Watermark.BROKER_START,
        onHole,
        ServedTopic.DeleteRecords.REFUSE,
        ServedTopic.Earliest.ARCHIVE,
        ServedTopic.Compression.AUTO);
  }

  static FetchPlanner.TableFacts archive(OffsetCoverage coverage) {
    return table(coverage, true, true, false);
  }

  private static FetchPlanner.TableFacts table(
      OffsetCoverage coverage, boolean isArchive, boolean isExact, boolean isPreferred) {
    return new FetchPlanner.TableFacts(
        TableIdentifier.of("t"), Optional.ofNullable(coverage), isArchive, isExact, isPreferred);
  }

  private static String plan(long offset, long logStart, String options, String tables) {
    ServedTopic.Policy policy =
        policy(
            options.contains("archive-end"),
            options.contains("on-hole-fail") ? ServedTopic.OnHole.FAIL : ServedTopic.OnHole.SKIP);
    List<FetchPlanner.TableFacts> loaded =
        Stream.of(tables.split(" ", -1))
            .filter(name -> !name.matches("none|more"))
            .map(name -> requireNonNull(TABLES.get(name)))
            .toList();
    return describe(
        new FetchPlanner(policy, offset)
            .plan(
                new LogBounds(logStart, END, END),
                options.contains("fresh"),
                loaded,
                tables.endsWith("more")));
  }

  private static String describe(FetchPlan plan) {
    if (plan instanceof FetchPlan.Read read) {
      return "read to "
          + read.end()
          + read.hole().map(hole -> " over " + hole).orElse("")
          + (read.stopAtGap() ? " or a gap" : "")
          + (read.checkDeletedKeys() ? " unless keys revive" : "");
    } else if (plan instanceof FetchPlan.CheckClaims check) {
      return "claims then " + describe(check.then());
    } else if (plan instanceof FetchPlan.ReadInHole read) {
      return "one offset in " + read.hole();
    } else if (plan instanceof FetchPlan.Fail fail) {
      return "fail: " + fail.cause();
    } else if (plan instanceof ColdAnswer.LeaveToBroker left) {
      return "leave %s to the broker".formatted(left.offsets());
    } else if (plan instanceof ColdAnswer) {
      return plan.getClass().getSimpleName();
    }
    return plan instanceof FetchPlan.Refresh ? "refresh" : "next table";
  }
}
