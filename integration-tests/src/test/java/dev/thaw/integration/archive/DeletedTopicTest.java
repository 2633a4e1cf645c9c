package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.Test;

/** A table's rows are erased on time, although its topic is gone. */
class DeletedTopicTest extends EndToEnd {
  @Test
  void aDeletedRowsBytesGoWithinTheErasureTime() throws IOException {
    TestTopic named = kafka.newTopic("erased", 1).append(4);
    TestTopic matched = kafka.newTopic("erased", 2).append(4);
    TestTopic reborn = kafka.newTopic("erased", 2).append(4);
    String archive = "archive: {erase-within: 8s}";
    thaw.topic(named, archive)
        .topic(reborn, archive)
        .entry("pattern: '%s', %s".formatted(matched.name(), archive))
        .archive();
    KafkaCluster.get(kafka.admin().deleteTopics(List.of(named.name(), matched.name())).all());
    reborn.recreate();
    thaw.startWithArchiver();

    List<Path> files = new ArrayList<>();
    for (TestTopic topic : List.of(named, matched, reborn)) {
      Table table = thaw.table(topic);
      try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
        tasks.forEach(
            task -> files.add(Path.of(task.file().location().replaceFirst("^file:", ""))));
      }
      table.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    }

    assertThat(files).hasSize(5).allMatch(Files::exists);
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(files).noneMatch(Files::exists));
  }
}
