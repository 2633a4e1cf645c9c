package dev.thaw.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.app.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoFolderTest {
  @TempDir Path dir;

  @Test
  void neverTakesOverSomeoneElsesFolder() throws IOException {
    Path theirs =
        Files.writeString(Files.createDirectory(dir.resolve("kafka")).resolve("notes"), "mine");

    assertThatThrownBy(() -> DemoFolder.open(dir))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("holds other files");
    assertThat(theirs).exists();
  }

  @Test
  void startsOverAfterAnInterruptedLoadButKeepsAFinishedOne() throws IOException {
    Path data = DemoFolder.open(dir).path().resolve(DemoFolder.KAFKA);
    Files.createDirectory(data);
    DemoFolder.open(dir).markLoaded();
    assertThat(data).doesNotExist();

    Files.createDirectory(data);
    assertThat(DemoFolder.open(dir).isLoaded()).isTrue();
    assertThat(data).exists();
  }

  @Test
  void keepsTheDataAndConfigOfAFolderFromBeforeTypedColumns() throws IOException {
    Files.writeString(dir.resolve("demo-state"), "1 loaded\n");
    Path config = Files.writeString(dir.resolve("thaw.yaml"), "theirs");
    Path data = Files.createDirectory(dir.resolve(DemoFolder.KAFKA));

    DemoFolder folder = DemoFolder.open(dir);

    assertThat(data).exists();
    assertThat(config).hasContent("theirs");
    assertThat(WelcomeText.of(folder)).contains("no typed columns").doesNotContain("demo sql");
  }

  @Test
  void leavesAFolderOfANewerThawAlone() throws IOException {
    Files.writeString(dir.resolve("demo-state"), "3 loaded\n");
    assertThatThrownBy(() -> DemoFolder.open(dir)).hasMessageContaining("newer Thaw");
  }
}
