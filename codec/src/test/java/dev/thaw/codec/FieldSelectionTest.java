package dev.thaw.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.mapping.MappedColumn;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class FieldSelectionTest {
  private static final ColumnSettings SETTINGS =
      new ColumnSettings(
          PayloadSettings.of(PayloadFormat.JSON),
          PayloadSettings.of(PayloadFormat.JSON),
          List.of(
              mapped("to", "value.ship.address"),
              mapped("first", "value.items[0]"),
              mapped("customer", "key.id"),
              mapped("trace", "headers.trace-id")));

  @Test
  void entriesBecomePaths() {
    List<String> entries = List.of("id", "to.city", "['a.b']", "kafka_key", "headers.a.b", "id");
    FieldSelection selection = FieldSelection.parse(entries, SETTINGS);

    assertThat(selection.valuePaths())
        .containsExactly(List.of("id"), List.of("ship", "address", "city"), List.of("a.b"));
    assertThat(selection.keepsKey()).isTrue();
    assertThat(selection.headers()).containsExactly("a.b");
    assertThat(selection).isEqualTo(FieldSelection.parse(entries, SETTINGS));
  }

  @Test
  void mistakesSayWhatToDo() {
    assertRefused(List.of(), "is empty");
    assertRefused(Collections.nCopies(1001, "id"), "more than 1,000");
    assertRefused(List.of("a" + ".a".repeat(32)), "more than 32 levels");
    assertRefused(List.of("ship..city"), "`ship..city` in `select` is not a path");
    assertRefused(List.of("headers."), "is not a path");
    assertRefused(List.of("first"), "one element of a list");
    assertRefused(List.of("customer"), "List kafka_key instead");
    assertRefused(List.of("trace"), "List headers.trace-id instead");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FieldSelection.parse(List.of("id"), ColumnSettings.NONE))
        .withMessageContaining("the format bytes has none");
  }

  @Test
  void aStepNamesAFieldOrItsColumnExactly() {
    assertThat(FieldSelection.names("ship-to", "ship-to", true)).isTrue();
    assertThat(FieldSelection.names("ship_to", "ship-to", true)).isTrue();
    assertThat(FieldSelection.names("value_kafka_key", "kafka_key", true)).isTrue();
    assertThat(FieldSelection.names("value_kafka_key", "kafka_key", false)).isFalse();
    assertThat(FieldSelection.names("id", "ID", true)).isFalse();
  }

  private static void assertRefused(List<String> entries, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FieldSelection.parse(entries, SETTINGS))
        .withMessageContaining(message);
  }

  private static MappedColumn mapped(String name, String from) {
    return new MappedColumn(name, FieldPath.parse(from).orElseThrow(), Optional.empty());
  }
}
