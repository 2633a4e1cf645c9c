package dev.thaw.storage.replay.settings;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.FieldSelection;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * Which records of a topic are wanted, and which of their fields.
 *
 * @param topic the name under which they are served
 * @param table the table whose columns the condition names, if the source has one
 * @param formats how the source's keys and values are encoded
 */
public record FilterSettings(
    String topic,
    String source,
    Optional<TableBinding> table,
    Condition where,
    Optional<FieldSelection> select,
    ColumnSettings formats) {

  private static final Set<String> OF_THE_KEY =
      Set.of(ThawLayout.KEY, ColumnNames.KEY, ThawLayout.PARTITION);

  /** Whether the source is a table topic, which has no records in Kafka. */
  public boolean isOverTable() {
    return table.filter(TableBinding::hasStandIn).isPresent();
  }

  /** Whether all records of a key pass or none does, and they keep the key. */
  public boolean keepsKeysWhole() {
    return select.map(FieldSelection::keepsKey).orElse(true)
        && where.fields().stream()
            .allMatch(field -> OF_THE_KEY.contains(field.steps().get(0).toLowerCase(Locale.ROOT)));
  }

  public FilterSettings and(Condition more) {
    return new FilterSettings(
        topic, source, table, new Condition.All(List.of(where, more)), select, formats);
  }
}
