package dev.thaw.release;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A thaw.yaml for the shared broker, with free ports of its own. */
record ConfigFile(Path path, int httpPort) {
  static ConfigFile write(Path folder, Map<String, String> catalog, String rest)
      throws IOException {
    ConfigFile file = new ConfigFile(folder.resolve("thaw.yaml"), FreePorts.take(4));
    Files.writeString(
        file.path,
        """
        kafka: {bootstrap: "%s"}
        proxy: {listen: "%s"}
        http: {listen: "127.0.0.1:%d"}
        catalog: %s
        %s
        """
            .formatted(
                KafkaCluster.shared().bootstrap(),
                file.bootstrap(),
                file.httpPort,
                new JsonMapper().writeValueAsString(catalog),
                rest));
    return file;
  }

  String bootstrap() {
    return "127.0.0.1:" + (httpPort + 1);
  }

  String catalogUri() {
    return "http://127.0.0.1:%d/iceberg".formatted(httpPort);
  }
}
