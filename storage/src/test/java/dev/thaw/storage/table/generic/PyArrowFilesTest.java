package dev.thaw.storage.table.generic;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.storage.Lake;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.SeenRecord;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** PyArrow writes the files, PyIceberg imports them, and PyArrow says what is in them. */
@Tag("external")
class PyArrowFilesTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final LocalDateTime YEAR_ONE = LocalDateTime.of(1, 1, 1, 0, 0);

  @Test
  void aTableTopicHasTheRowsThatPyArrowReads(@TempDir Path folder) throws Exception {
    Path script = Path.of(getClass().getResource("arrow_files.py").toURI());
    try (Lake lake = new Lake(folder);
        ChildProcess python =
            new ChildProcess(
                List.of(
                    InstalledTools.at("THAW_TEST_PYTHON").toString(),
                    script.toString(),
                    folder.toString()))) {
      assertThat(python.exitCode()).as(python.stderr()).isZero();
      List<String> expected = python.stdout().lines().toList();

      List<SeenRecord> records = Lake.replay(ForeignTopicsTest.tableTopic(lake));

      assertThat(records).hasSize(3600).hasSameSizeAs(expected);
      Set<Integer> ids = new HashSet<>();
      for (SeenRecord record : records) {
        ObjectNode row =
            (ObjectNode)
                JSON.reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                    .readTree(Lake.text(record.value()));
        int id = row.get("id").asInt();
        assertThat(ids.add(id)).isTrue();
        assertThat(JSON.readTree(asTheScriptPrints(row)))
            .isEqualTo(JSON.readTree(expected.get(id)));
      }
    }
  }

  private static String asTheScriptPrints(ObjectNode row) {
    if (row.hasNonNull("seen")) {
      row.put(
          "seen",
          Duration.between(YEAR_ONE, LocalDateTime.parse(row.get("seen").asText())).toMillis());
    }
    if (row.hasNonNull("money")) {
      row.put("money", row.get("money").decimalValue().setScale(2).toPlainString());
    }
    return row.toString();
  }
}
