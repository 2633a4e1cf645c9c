package dev.thaw.storage.table.diff;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.RandomRows;
import dev.thaw.storage.table.digest.Digest;
import dev.thaw.testkit.TestSchemas;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class RowDigesterTest {
  @Test
  void promotionsNullColumnsAndOrderChangeNothing() {
    Digest digest = byId(TestSchemas.of("a int, b float"), 7, 0.1f);

    assertThat(byId(TestSchemas.of("x long, b double, c string"), 7L, (double) 0.1f, null))
        .isEqualTo(digest);
    Schema reordered =
        new Schema(
            optional(2, "b", Types.FloatType.get()), optional(1, "a", Types.IntegerType.get()));
    assertThat(byId(reordered, 0.1f, 7)).isEqualTo(digest);
  }

  @Test
  void theOrderOfAMapChangesNothing() {
    Types.StringType text = Types.StringType.get();
    Schema schema = new Schema(optional(1, "m", Types.MapType.ofOptional(2, 3, text, text)));
    Map<String, String> forwards = new LinkedHashMap<>();
    Map<String, String> backwards = new LinkedHashMap<>();
    List.of("a", "b").forEach(key -> forwards.put(key, key));
    List.of("b", "a").forEach(key -> backwards.put(key, key));

    assertThat(byId(schema, forwards))
        .isEqualTo(byId(schema, backwards))
        .isNotEqualTo(byId(schema, Map.of("a", "b", "b", "a")));
  }

  @Test
  void aRenameCountsOnlyByName() {
    Schema one = TestSchemas.of("a int");
    Schema other = TestSchemas.of("b int");

    assertThat(RowDigester.byFieldName(one).of(row(one, 1)))
        .isNotEqualTo(RowDigester.byFieldName(other).of(row(other, 1)));
  }

  @Test
  void rowsThatDifferHaveDifferentDigests() {
    for (int seed = 0; seed < 100; seed++) {
      RandomRows random = new RandomRows(new Random(seed));
      Schema schema = new Schema(random.field(2), random.field(2));
      RowDigester digester = RowDigester.byFieldId(schema);
      Map<Digest, String> seen = new HashMap<>();
      for (int i = 0; i < 100; i++) {
        Record row = row(schema, schema.columns().stream().map(random::value).toArray());
        String shown = RandomRows.show(schema.asStruct(), row);
        assertThat(seen.computeIfAbsent(digester.of(row), digest -> shown))
            .as("seed %d", seed)
            .isEqualTo(shown);
      }
    }
  }

  private static Digest byId(Schema schema, Object... values) {
    return RowDigester.byFieldId(schema).of(row(schema, values));
  }

  private static Record row(Schema schema, Object... values) {
    Record row = GenericRecord.create(schema);
    for (int i = 0; i < values.length; i++) {
      row.set(i, values[i]);
    }
    return row;
  }
}
