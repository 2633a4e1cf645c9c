package dev.thaw.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Each cloud's folder is enough, without the others, to send that cloud a request over TLS and read
 * the answer. The server is a stand-in, so this shows nothing of how the real service behaves.
 */
@Tag("external")
class CloudJarsTest {
  private static final String REFUSAL = "the stand-in says no";
  private static final String AZURE = "abfss://lake@localhost/warehouse";

  @AutoClose private static StandInCloud cloud;
  private static Release release;

  @TempDir Path folder;

  @BeforeAll
  @Timeout(600)
  static void start(@TempDir Path keys) throws Exception {
    cloud = new StandInCloud(keys);
    release =
        Release.unpacked().with(Map.of("JAVA_OPTS", "-XX:TieredStopAtLevel=1 " + cloud.trust()));
  }

  @Test
  void glueIsAskedWithASignedRequest() throws Exception {
    cloud.answer(400, "{\"__type\": \"AccessDeniedException\", \"message\": \"" + REFUSAL + "\"}");
    Path config =
        ConfigFile.write(
                folder,
                Map.of(
                    "type",
                    "glue",
                    "glue.endpoint",
                    cloud.url(),
                    "client.region",
                    "us-east-1",
                    "warehouse",
                    folder.toString()),
                "")
            .path();
    Release thaw =
        release
            .keeping(folder, "aws")
            .with(Map.of("AWS_ACCESS_KEY_ID", "dummy", "AWS_SECRET_ACCESS_KEY", "dummy"));

    assertThat(thaw.fail(1, "doctor", "--config", config)).contains(REFUSAL);
    assertThat(cloud.requests.get(0)).contains("Credential=dummy/", "/us-east-1/glue/aws4_request");
  }

  @Test
  void googleIsAskedToWriteAndItsListingIsRead() throws Exception {
    Path config =
        onSqlite(
            Map.of(
                "warehouse", "gs://lake/warehouse",
                "gcs.service.host", cloud.url(),
                "gcs.project-id", "dummy",
                "gcs.oauth2.token", "dummy"));
    Release thaw = release.keeping(folder, "gcp");

    cloud.answer(403, "{\"error\": {\"code\": 403, \"message\": \"" + REFUSAL + "\"}}");
    assertThat(thaw.run("doctor", "--config", config)).contains(REFUSAL);
    assertThat(cloud.requests.get(0)).contains("/storage/v1/b/lake/o", "Bearer dummy");

    cloud.answer(
        200,
        """
        {"items": [{"bucket": "lake", "name": "warehouse/t/a.parquet", "size": "1",
          "timeCreated": "2026-01-01T00:00:00.000Z"}]}
        """);
    assertThat(list(thaw, "gcp", config, "gs://lake/warehouse/t/"))
        .isEqualTo("gs://lake/warehouse/t/a.parquet\n");
  }

  @Test
  void azureIsAskedToWriteAndItsListingGivesWholeLocations() throws Exception {
    Path config =
        onSqlite(
            Map.of(
                "warehouse",
                AZURE,
                "adls.connection-string.localhost",
                cloud.url() + "/account",
                "adls.auth.shared-key.account.name",
                "account",
                "adls.auth.shared-key.account.key",
                "ZHVtbXk="));
    Release thaw = release.keeping(folder, "azure");

    cloud.answer(403, "{\"error\": {\"code\": \"No\", \"message\": \"" + REFUSAL + "\"}}");
    assertThat(thaw.run("doctor", "--config", config)).contains("Status code 403");
    assertThat(cloud.requests.get(0)).contains("/account/lake/warehouse", "SharedKey account:");

    cloud.answer(
        200,
        """
        {"paths": [{"name": "warehouse/t/a.parquet", "contentLength": "1", "etag": "1",
          "creationTime": "134116992000000000", "lastModified": "Thu, 01 Jan 2026 00:00:00 GMT"}]}
        """);
    assertThat(list(thaw, "azure", config, AZURE + "/t/")).isEqualTo(AZURE + "/t/a.parquet\n");
  }

  @Test
  void doctorNamesTheFolderThatIsMissing() throws Exception {
    Path config = onSqlite(Map.of("warehouse", "gs://lake/warehouse"));
    assertThat(release.keeping(folder, "aws", "azure").fail(1, "doctor", "--config", config))
        .contains("gs:// needs the jars in lib/gcp, which are missing");
  }

  private Path onSqlite(Map<String, String> storage) throws IOException {
    Map<String, String> catalog = new HashMap<>(storage);
    catalog.put("uri", "jdbc:sqlite:catalog.db");
    return ConfigFile.write(folder, catalog, "").path();
  }

  private static String list(Release thaw, String jars, Path config, String prefix)
      throws Exception {
    List<String> command = new ArrayList<>(List.of(InstalledTools.ofJdk("java")));
    command.addAll(List.of(thaw.environment().get("JAVA_OPTS").split(" ", -1)));
    command.addAll(
        List.of(
            "-cp",
            "%1$s/*:%1$s/%2$s/*:target/test-classes".formatted(thaw.home().resolve("lib"), jars),
            ListFiles.class.getName(),
            config.toString(),
            prefix));
    return Release.output(new ChildProcess(command));
  }
}
