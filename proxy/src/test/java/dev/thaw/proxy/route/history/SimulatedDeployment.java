package dev.thaw.proxy.route.history;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.safety.claims.ConfiguredTable;
import dev.thaw.storage.safety.claims.ConfiguredTables;
import dev.thaw.storage.safety.claims.DeploymentIdentity;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;

/** A catalog and a config in memory, and the truth about what their consumers are owed. */
final class SimulatedDeployment {
  /** A table at one moment. {@code rows} has each partition's offsets. */
  record Table(
      UUID uuid,
      TopicIdentity topic,
      Map<Integer, OffsetCoverage> coverage,
      Map<Integer, Long> firstStarts,
      List<BitSet> rows) {
    OffsetCoverage of(int partition) {
      return coverage.get(partition);
    }
  }

  /** The topic's entry. {@code fromNow} stands for {@code archive.from}. */
  record Entry(
      String table, Optional<String> earlier, boolean named, boolean fromNow, long keepRecords) {}

  final DeploymentIdentity name;
  Map<String, Table> catalog = new HashMap<>();
  Optional<Entry> config = Optional.of(new Entry("a", Optional.empty(), true, false, 0));

  /** The offsets that this deployment has trimmed, and that nobody has asked it to forget. */
  final List<BitSet> trimmed = noOffsets();

  /** The same for those that it has claimed, as long as the topic has had one table only. */
  final List<BitSet> claimed = noOffsets();

  final Set<UUID> tablesClaimed = new HashSet<>();

  SimulatedDeployment(String name) {
    this.name = new DeploymentIdentity(name, name);
  }

  static List<BitSet> noOffsets() {
    return Stream.generate(BitSet::new).limit(SimulatedKafka.PARTITIONS).toList();
  }

  Optional<Table> table(String table) {
    return Optional.ofNullable(catalog.get(table));
  }

  static ConfiguredTables listed(Optional<Table> source, Optional<Table> earlier) {
    Function<Table, ConfiguredTable> listed =
        table -> ConfiguredTable.of(table.uuid, TableIdentifier.of("table"), true, table.coverage);
    return new ConfiguredTables(source.map(listed), earlier.map(listed));
  }

  /**
   * Another table may take over while Kafka has everything, and need not have all that this had.
   */
  void noteClaim(Table table) {
    tablesClaimed.add(table.uuid);
    for (int partition = 0; partition < claimed.size(); partition++) {
      if (tablesClaimed.size() == 1) {
        claimed.get(partition).or(table.rows.get(partition));
      } else {
        claimed.get(partition).clear();
      }
    }
  }

  boolean owes(int partition, long offset) {
    return trimmed.get(partition).get((int) offset) || claimed.get(partition).get((int) offset);
  }

  void oweNothing() {
    Stream.concat(trimmed.stream(), claimed.stream()).forEach(BitSet::clear);
    tablesClaimed.clear();
  }
}
