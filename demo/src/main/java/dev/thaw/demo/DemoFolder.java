package dev.thaw.demo;

import dev.thaw.app.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** The folder that the demo keeps between starts. docs/format.md describes it. */
record DemoFolder(Path path) {
  static final Path DEFAULT = Path.of("thaw-demo");
  static final String KAFKA = "kafka";

  private static final String ICEBERG = "iceberg";
  private static final String STATE = "demo-state";
  private static final String LOADING = "2 loading";
  private static final String LOADED = "2 loaded";

  /** Opens a new or empty folder, or an earlier demo's. A load that was cut short starts over. */
  static DemoFolder open(Path dir) throws IOException {
    DemoFolder folder = new DemoFolder(dir.toAbsolutePath().normalize());
    if (Files.isRegularFile(folder.path)) {
      throw new ConfigException(folder.path + " is a file. Give --dir a folder");
    }
    Files.createDirectories(folder.path);
    String state = folder.state();
    if (state.isEmpty()) {
      try (Stream<Path> files = Files.list(folder.path)) {
        if (files.findAny().isPresent()) {
          throw new ConfigException(
              folder.path + " holds other files. Give --dir a new or empty folder");
        }
      }
    } else if (!Set.of(LOADING, LOADED).contains(state)) {
      throw new ConfigException(
          folder.path + " was made by a newer Thaw. Upgrade, or give --dir another folder");
    }
    if (!folder.isLoaded()) {
      folder.setState(LOADING);
      Utils.delete(folder.path.resolve(KAFKA).toFile());
      Utils.delete(folder.path.resolve(ICEBERG).toFile());
    }
    if (!folder.isLoaded() || !Files.exists(folder.config())) {
      folder.writeConfig();
    }
    return folder;
  }

  /** Returns the folder of a demo that has been loaded, and changes nothing. */
  static DemoFolder loaded(Path dir) throws IOException {
    DemoFolder folder = new DemoFolder(dir);
    if (!folder.isLoaded()) {
      throw new ConfigException(
          "there is no demo in %s. Start `./thaw demo` first, or give its --dir"
              .formatted(dir.toAbsolutePath()));
    }
    return folder;
  }

  Path config() {
    return path.resolve("thaw.yaml");
  }

  boolean isLoaded() throws IOException {
    return state().equals(LOADED);
  }

  void markLoaded() throws IOException {
    setState(LOADED);
  }

  private String state() throws IOException {
    Path file = path.resolve(STATE);
    return Files.exists(file) ? Files.readString(file).strip() : "";
  }

  private void setState(String state) throws IOException {
    Files.writeString(path.resolve(STATE), state + "\n");
  }

  private void writeConfig() throws IOException {
    Files.writeString(
        config(),
        """
        kafka:
          bootstrap: %s
        proxy:
          listen: %s
        http:
          listen: %s
        catalog:
          name: thaw
          type: jdbc
          uri: jdbc:sqlite:%4$s/catalog.db
          warehouse: %4$s/warehouse
        topics:
          - name: customers
            value: {format: json, other-fields: true}
            columns: {joined_at: timestamptz}
            archive:
              store: columns
              trim-kafka: {keep-records: 0}
          - name: accounts
            source: kafka
            value: {format: json, other-fields: true}
            columns: {opened_at: timestamptz}
          - name: transactions
            value: {format: json, other-fields: true}
            columns: {made_at: timestamptz}
            archive:
              every: 5s
              trim-kafka: {keep-records: %5$s}
          - name: balances
            key: string
            value: json
            archive: {every: 5s}
            latest: true
          - name: big-trips
            source: topic
            from: transactions
            where: "category = 'travel' AND amount_cents > 49000"
            select: [transaction_id, amount_cents, made_at]
          - name: branches
            source: table
          - name: branch-changes
            source: table
            table: branches
            changes: {key: [branch_id]}
            sql: false
        """
            .formatted(
                DemoPorts.BROKER, DemoPorts.PROXY, DemoPorts.HTTP, ICEBERG, BankData.TRANSACTIONS));
  }
}
