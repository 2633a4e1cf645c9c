package dev.thaw.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.codec.columns.convert.DeclaredType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeclaredTypeConfigTest {
  @TempDir private Path folder;

  @Test
  void aFormatMayNameAnEncoding() throws IOException {
    assertThat(declared("{type: 'decimal(10,2)', format: base64}").cast("1234", null, List.of()))
        .hasToString("-26588.24");
    assertThat(declared("{type: time, format: time-ms}").cast(1000L, null, List.of()))
        .hasToString("00:00:01");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {type: date, format: base64} | needs one of these types: decimal,
          {type: long, format: base-64} | Other types take base64, hex,
          {format: hex} | needs a `type`
          """)
  void aFormatMustSuitItsType(String entry, String cause) {
    assertThatThrownBy(() -> declared(entry))
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("a.format", cause);
  }

  private DeclaredType declared(String entry) throws IOException {
    Path file = Files.writeString(folder.resolve("thaw.yaml"), "a: " + entry);
    YamlBlock root = new ConfigText(new ConfigFile(file, Map.of())).root().mapping("a");
    return DeclaredTypeSection.ofBlock(root.require("a")).orElseThrow();
  }
}
