package dev.thaw.integration.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.TestTopic;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code thaw status} and {@code thaw verify} as real processes. */
class InspectionTest extends EndToEnd {
  @Test
  void statusShowsRangesLagHolesAndWhatHoldsTrimmingBack() throws Exception {
    TestTopic topic = kafka.newTopic("status", 1).append(5);
    thaw.topic(topic, TestThaw.KEEP).archive();
    topic.append(10).deleteBefore(8);
    thaw.archive().reconfigure().topic(topic, TestThaw.TRIM).with("archiver: {group-id: nobody}");
    topic.append(2);

    try (Consumer<byte[], byte[]> member =
        Clients.consumer(
            kafka.bootstrap(), Map.of("group.id", "slow", "auto.offset.reset", "earliest"))) {
      member.subscribe(List.of(topic.name()));
      Clients.pollUntil(member, seen -> !seen.isEmpty());
      member.commitSync(Map.of(topic.partition(0), new OffsetAndMetadata(9)));
      try (ChildProcess json = thaw.command("status", "--json");
          ChildProcess text = thaw.command("status")) {
        assertThat(List.of(json.exitCode(), text.exitCode())).as(json.stderr()).containsOnly(0);
        ObjectMapper mapper = new ObjectMapper();
        assertThat(mapper.readTree(json.stdout()))
            .isEqualTo(
                mapper.readTree(
                    """
                    {"topics": [{"topic": "%s", "table": "%s", "fault": null, "decode_errors": 0, "unplaced_rows": 0,
                      "stored_bytes": %s, "rows_stored_once": 0, "rows_with_bytes": 12, "partitions": [{
                      "partition": 0, "cold": {"start": 0, "end": 15}, "hot": {"start": 8, "end": 17}, "lag": 2,
                      "holes": [{"start": 5, "end": 8}],
                      "notices": [
                        {"kind": "no-archiver", "fault": false,
                         "message": "partition 0 waits for an archiver: group nobody has no members"},
                        {"kind": "group", "fault": false,
                         "message": "partition 0 is not trimmed beyond offset 9, which group slow still needs. If that group reads through Thaw, list it in `groups-using-thaw`"}
                      ]}]}], "filters": [], "latest": []}
                    """
                        .formatted(
                            topic.name(),
                            TestThaw.tableId(topic),
                            thaw.table(topic)
                                .currentSnapshot()
                                .summary()
                                .get("total-files-size"))));
        assertThat(text.stdout())
            .contains("  partition  cold  hot   lag  holes\n  0          0-14  8-16  2    5-7\n");
      }
    }
    assertThat(topic.starts()).as("status trims nothing").containsExactly(8L);
  }

  @Test
  @Tag("external")
  void theCommandsConvertInspectAndRepairATableThatStoresValuesOnce() throws Exception {
    TestTopic topic = kafka.newTopic("once", 1);
    topic.send(
        Stream.of("{\"id\": 1}", "not JSON")
            .map(value -> topic.record(0, 0, value.getBytes(UTF_8)))
            .toList());
    thaw.topic(topic, "value: json, " + TestThaw.KEEP).archive();
    thaw.reconfigure().topic(topic, "value: json, archive: {store: columns}");
    String counts = "1 rows are stored once, and 1 kept their bytes";

    assertThat(output(0, "retype", topic.name())).contains("layout version 3", counts);
    assertThat(output(0, "status")).contains(counts);
    assertThat(output(0, "doctor"))
        .contains("replay is exact", "keep their bytes, because they cannot be decoded");

    thaw.table(topic).updateSchema().deleteColumn("id").commit();
    assertThat(output(1, "doctor")).contains("the column id", "thaw undrop");
    assertThat(output(0, "undrop", topic.name())).contains("has the column id again");
    output(0, "verify");
  }

  @Test
  void statusCreatesNoCatalog() throws Exception {
    thaw.topic(kafka.newTopic("fresh", 1).append(4), TestThaw.KEEP);

    try (ChildProcess status = thaw.command("status")) {
      assertThat(status.exitCode()).as(status.stderr()).isZero();
      assertThat(status.stdout()).contains("0          -     0-3  4    -");
    }
    assertThat(thaw.folder.resolve("catalog")).doesNotExist();
  }

  @Test
  void aFaultGivesExitCodeOneAndHidesNoOtherTopic() throws Exception {
    TestTopic sound = kafka.newTopic("sound", 2).append(3);
    TestTopic recreated = kafka.newTopic("recreated", 1).append(3);
    thaw.topic(sound, TestThaw.KEEP).topic(recreated, TestThaw.KEEP).archive();
    recreated.recreate();

    try (ChildProcess status = thaw.command("status");
        ChildProcess all = thaw.command("verify");
        ChildProcess one = thaw.command("verify", sound.name());
        ChildProcess unknown = thaw.command("verify", "unlisted")) {
      assertThat(List.of(status.exitCode(), all.exitCode(), one.exitCode(), unknown.exitCode()))
          .containsExactly(1, 1, 0, 2);
      assertThat(status.stdout()).contains("fault: ", "re-created", sound.name());
      assertThat(all.stdout()).contains(recreated.name() + ": FAILED", "re-created", one.stdout());
      assertThat(one.stdout())
          .isEqualTo(
              "%s: OK. Read 6 rows of %s, and compared 6 records with Kafka\n"
                  .formatted(sound.name(), TestThaw.tableId(sound)));
    }
  }

  private String output(int exitCode, String... arguments) throws Exception {
    try (ChildProcess process = thaw.command(arguments)) {
      assertThat(process.exitCode()).as(process.stdout() + process.stderr()).isEqualTo(exitCode);
      return process.stdout();
    }
  }
}
