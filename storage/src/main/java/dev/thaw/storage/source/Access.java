package dev.thaw.storage.source;

import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.rebuild.Encoders;
import dev.thaw.storage.contents.ArchiveContents;
import dev.thaw.storage.contents.ContentsReader;
import dev.thaw.storage.tabletopic.TableTopicContents;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * The registry that rebuilt records need, and whether reading may write: ledgers, and new schemas.
 */
public record Access(Encoders encoders, boolean mayWrite) {
  public static Access serving(Optional<RegistrySettings> registry) {
    return new Access(new Encoders(new SchemaRegistry(registry), true), true);
  }

  public static Access looking(Optional<RegistrySettings> registry) {
    return new Access(new Encoders(new SchemaRegistry(registry), false), false);
  }

  public ContentsReader reader(TopicTable table, Executor surveyors) {
    return table
        .tableTopic()
        .<ContentsReader>map(
            settings ->
                new TableTopicContents(
                    table.topic(), table.settings(), settings, encoders, surveyors, mayWrite))
        .orElseGet(() -> new ArchiveContents(table.topic(), table.settings(), encoders, surveyors));
  }
}
