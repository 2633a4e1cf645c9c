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

/**
 * The registry that rebuilt records need, and whether reading may write: ledgers, and new schemas.
 */
public record ContentsReaderFactory(PayloadEncoders encoders, boolean mayWrite) {
  public static ContentsReaderFactory serving(Optional<RegistrySettings> registry) {
    return new ContentsReaderFactory(new PayloadEncoders(new SchemaRegistry(registry), true), true);
  }

  public static ContentsReaderFactory looking(Optional<RegistrySettings> registry) {
    return new ContentsReaderFactory(
        new PayloadEncoders(new SchemaRegistry(registry), false), false);
  }

  public ContentsReader reader(TableBinding table, Executor surveyors) {
    return table
        .tableTopic()
        .<ContentsReader>map(
            settings ->
                new TableTopicReader(
                    table.topic(), table.settings(), settings, encoders, surveyors, mayWrite))
        .orElseGet(
            () -> new ArchiveContentsReader(table.topic(), table.settings(), encoders, surveyors));
  }
}
