package dev.thaw.storage.replay;

import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.encode.PayloadEncoders;
import dev.thaw.storage.replay.load.ArchiveContentsReader;
import dev.thaw.storage.replay.load.ContentsReader;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.tabletopic.TableTopicReader;
import java.util.Optional;
import java.util.concurrent.Executor;

/** Chooses how a table is read. {@code mayWrite} lets a load write a ledger. */
public record ContentsReaderFactory(PayloadEncoders encoders, boolean mayWrite) {
  public static ContentsReaderFactory serving(Optional<RegistrySettings> registry) {
    return new ContentsReaderFactory(new PayloadEncoders(new SchemaRegistry(registry), true), true);
  }

  /** Writes no ledger and registers no schema. */
  public static ContentsReaderFactory readOnly(Optional<RegistrySettings> registry) {
    return new ContentsReaderFactory(
        new PayloadEncoders(new SchemaRegistry(registry), false), false);
  }

  ContentsReader reader(TableBinding table, Executor scanners) {
    return table.tableTopic().isPresent()
        ? new TableTopicReader(table, encoders, scanners, mayWrite)
        : new ArchiveContentsReader(table, encoders, scanners);
  }
}
