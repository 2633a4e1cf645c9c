package dev.thaw.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.Child;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The newcomer's path, through the launcher. It needs kcat, and the demo's ports free. */
@Tag("external")
class DemoTest {
  private static final String THAW = Path.of("..", "thaw").toAbsolutePath().toString();

  @TempDir Path parent;

  @Test
  @Timeout(value = 8, unit = TimeUnit.MINUTES)
  void replaysAMillionRecordsThatKafkaNoLongerHasAndDoesSoAgainAfterARestart() throws Exception {
    List<String> command = List.of(THAW, "demo", "--dir", parent.resolve("my demo").toString());
    try (Child demo = new Child(command).awaitOutput("Thaw is ready")) {
      assertThat(demo.stderr()).contains("Moved 1,000,000 customers");
      assertThat(List.of(count(9092, "customers"), count(9192, "customers")))
          .containsExactly(0L, 1_000_000L);
      assertThat(List.of(count(9092, "accounts"), count(9192, "accounts"))).containsOnly(10_000L);
      assertThat(run("kcat", "-b", "127.0.0.1:9092", "-Q", "-t", "transactions:0:-2"))
          .contains("offset 500000");
      assertThat(count(9192, "transactions")).isGreaterThan(500_000);

      assertThat(run("kcat", "-b", "127.0.0.1:9192", "-C", "-t", "branches", "-e", "-q").lines())
          .hasSize(50)
          .startsWith(
              "{\"branch_id\":0,\"name\":\"Berlin"
                  + " 1\",\"city\":\"Berlin\",\"opened_on\":\"1990-01-01\"}");
      assertThat(run(THAW, "doctor", "--config", parent.resolve("my demo/thaw.yaml").toString()))
          .endsWith("All is well.\n");

      try (Child second = new Child(command)) {
        assertThat(second.exitCode()).isEqualTo(1);
        assertThat(second.stderr()).startsWith("thaw: port 9092 is taken");
      }
      demo.process().destroy();
      assertThat(demo.exitCode()).isZero();
      assertThat(demo.stderr()).doesNotContain("ERROR", "WARN").endsWith("Stopped.\n");
    }

    try (Child demo = new Child(command).awaitOutput("Thaw is ready")) {
      assertThat(demo.stderr()).doesNotContain("Produced");
      assertThat(run(THAW, "demo", "read", "customers"))
          .contains("Read 1,000,000 records from Thaw");
    }
  }

  private static long count(int port, String topic) throws Exception {
    return run(
            "kcat",
            "-b",
            "127.0.0.1:" + port,
            "-C",
            "-t",
            topic,
            "-o",
            "beginning",
            "-e",
            "-q",
            "-f",
            "%o\\n",
            "-X",
            "fetch.wait.max.ms=10")
        .lines()
        .count();
  }

  private static String run(String... command) throws Exception {
    try (Child child = new Child(List.of(command))) {
      assertThat(child.exitCode()).as(child.stderr()).isZero();
      return child.stdout();
    }
  }
}
