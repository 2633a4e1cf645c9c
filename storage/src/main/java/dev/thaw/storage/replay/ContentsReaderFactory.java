package dev.thaw.storage.replay;

import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.replay.changelog.ChangelogReader;
import dev.thaw.storage.replay.load.ArchiveContentsReader;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.tabletopic.TableTopicReader;
import dev.thaw.storage.table.plan.PlanResources;
import dev.thaw.storage.table.plan.TablePlanner;
import java.time.InstantSource;
import java.util.Optional;

/** Chooses how a table is read. {@code mayWrite} lets a load write a ledger and plans. */
public record ContentsReaderFactory(PayloadEncoders encoders, boolean mayWrite) {
  public static ContentsReaderFactory serving(Optional<RegistrySettings> registry) {
    return new ContentsReaderFactory(new PayloadEncoders(new SchemaRegistry(registry), true), true);
  }

  /** Writes nothing, and registers no schema. It is for reports, so a load surveys every file. */
  public static ContentsReaderFactory readOnly(Optional<RegistrySettings> registry) {
    return new ContentsReaderFactory(
        new PayloadEncoders(new SchemaRegistry(registry), false), false);
  }

  ContentsReader reader(TableBinding table, PlanResources plans, ReplayResources resources) {
    if (table.hasChanges()) {
      return new ChangelogReader(
          table,
          new ChangelogReader.Resources(
              encoders,
              resources.parquet,
              mayWrite ? Optional.of(resources.changelogUpkeep) : Optional.empty(),
              InstantSource.system()),
          new TablePlanner(plans, false));
    }
    return table.tableTopic().isPresent()
        ? ChangelogReader.explainingRemoval(
            table,
            new TableTopicReader(
                table, encoders, plans.newScanner(), resources.tableTopics, mayWrite))
        : new ArchiveContentsReader(table, encoders, new TablePlanner(plans, !mayWrite));
  }
}
