package dev.thaw.sqlshell;

import static dev.thaw.testkit.LakeTable.row;
import static java.util.stream.Collectors.joining;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.testkit.LakeTable;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryTest {
  @TempDir static Path dir;
  private static Lake lake;

  @BeforeAll
  static void createTables() {
    lake = new Lake(dir.resolve("spill"));
    people("coldset.people").append(List.of(row("id", 1L, "name", "Ada")));
    people("hotset.people").append(List.of(row("id", 2L, "name", "Bo")));
    people("merged.people")
        .append(List.of(row("id", 1L, "name", "Ada"), row("id", 2L, "name", "Bo")));
    people("merged.Empty-One");
  }

  @Test
  void appliesDeleteFilesAndFollowsARenamedColumn() throws Exception {
    LakeTable table = people("coldset.changed");
    DataFile file =
        table
            .append(
                IntStream.range(0, 4).mapToObj(i -> row("id", (long) i, "name", "n" + i)).toList())
            .get(0);
    table.deletePosition(file, 1);
    table.deleteEqual("id", 2L);
    table.append(List.of(row("id", 2L, "name", "again")));
    table.table().updateSchema().renameColumn("name", "label").commit();
    table.table().updateSchema().addColumn("name", Types.StringType.get()).commit();

    assertThat(lake.extractedRows("SELECT label, name FROM coldset.changed ORDER BY 1"))
        .containsExactly("['again',null]", "['n0',null]", "['n3',null]");
    assertThat(lake.rows("SELECT count(*) FROM coldset.changed")).containsExactly("[3]");
    assertThat(lake.rows("SELECT id FROM coldset.changed WHERE label IN ('n1', 'n2', 'n3')"))
        .containsExactly("[3]");
  }

  @Test
  void readsAnImportedFileByItsNamesRatherThanByPosition() throws Exception {
    MessageType type =
        MessageTypeParser.parseMessageType("message m { required int64 b; required int64 a; }");
    Path plain = dir.resolve("plain.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(plain)).withType(type).build()) {
      writer.write(new SimpleGroup(type).append("b", 2L).append("a", 1L));
      writer.write(new SimpleGroup(type).append("b", 4L).append("a", 3L));
    }
    LakeTable imported =
        lake.table(
            "coldset.imported",
            optional(1, "a", Types.LongType.get()),
            optional(2, "b", Types.LongType.get()));
    Table table = imported.table();
    ((InMemoryFileIO) table.io()).addFile(plain.toString(), Files.readAllBytes(plain));
    DataFile file =
        DataFiles.builder(table.spec())
            .withInputFile(table.io().newInputFile(plain.toString()))
            .withRecordCount(2)
            .build();
    table.newAppend().appendFile(file).commit();
    String mapping = NameMappingParser.toJson(MappingUtil.create(table.schema()));
    table.updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    imported.deletePosition(file, 1);

    assertThat(lake.extractedRows("SELECT a, b FROM coldset.imported WHERE a > 0"))
        .containsExactly("[1,2]");
  }

  @Test
  void joinsAcrossNamespacesInAnyCaseAndLoadsEachNamedTableOnce() throws Exception {
    assertThat(
            lake.rows(
                """
                WITH recent AS (FROM HotSet.PEOPLE)
                SELECT p.Name, r.name, (SELECT count(*) FROM merged.people)
                FROM People p LEFT JOIN recent r USING (id) ORDER BY id; -- the end\
                """))
        .containsExactly("['Ada',null,2]", "['Bo','Bo',2]");
    assertThat(lake.loaded).containsExactlyInAnyOrder("hotset.people", "merged.people");
  }

  @Test
  void aCommonTableExpressionHidesATableOnlyWhereItIsInScope() throws Exception {
    assertThat(lake.rows("WITH people AS (SELECT 7) FROM people")).containsExactly("[7]");
    assertThat(lake.loaded).isEmpty();
    assertThat(lake.rows("WITH people AS (SELECT max(id) FROM people) FROM people"))
        .containsExactly("[2]");
    assertThat(
            lake.rows(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n JOIN people ON id = i)"
                    + " SELECT max(i) FROM n"))
        .containsExactly("[3]");
  }

  @Test
  void listsNamespacesAndTablesWithoutLoadingAny() throws Exception {
    assertThat(lake.rows("show databases;"))
        .containsExactly("['coldset']", "['hotset']", "['merged']")
        .isEqualTo(lake.rows("SHOW SCHEMAS"));
    assertThat(lake.rows("SHOW TABLES"))
        .containsExactly("['merged','Empty-One']", "['merged','people']");
    assertThat(lake.rows("SHOW TABLES IN HOTSET")).containsExactly("['hotset','people']");
    assertThat(lake.rows("SHOW ALL TABLES"))
        .contains("['coldset','people']", "['hotset','people']");
    assertThat(lake.loaded).isEmpty();
  }

  @Test
  void describesAndQueriesATableThatHasNoSnapshot() throws Exception {
    assertThat(lake.rows("DESCRIBE \"empty-one\";"))
        .containsExactly("['id','BIGINT']", "['name','VARCHAR']");
    assertThat(lake.rows("SELECT count(*) FROM \"empty-one\"")).containsExactly("[0]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          FROM peeple                           | there is no table merged.peeple. merged has: people, Empty-One
          FROM lake.people                      | there is no namespace lake. There are: coldset, hotset, merged
          SELECT nme FROM people                | "nme" not found in FROM clause! Candidate bindings: "name"
          SELEC 1                               | syntax error at or near "SELEC"
          DELETE FROM people                    | read-only
          SELECT 1; COPY people TO 'people.csv' | read-only
          SET enable_external_access = true     | read-only
          INSTALL httpfs                        | read-only
          SELECT 1; SELECT 2                    | give one query, not 2
          FROM (SHOW TABLES)                    | SHOW cannot be part of another query
          FROM people AT (VERSION => 1)         | time travel
          """)
  void saysInOneLineWhyItRefuses(String sql, String reason) {
    assertThatThrownBy(() -> lake.rows(sql))
        .isInstanceOf(QueryException.class)
        .hasMessageContaining(reason)
        .hasMessageNotContainingAny("\n", "LINE", "pending");
  }

  @Test
  void readsNoFileAndLoadsNoExtension() throws Exception {
    Path file = Files.writeString(dir.resolve("notes.txt"), "mine");
    assertThatThrownBy(() -> lake.rows("FROM read_text('" + file + "')"))
        .hasMessageContaining("disabled by configuration");
    assertThat(
            lake.rows(
                "SELECT current_setting('autoinstall_known_extensions'),"
                    + " current_setting('autoload_known_extensions')"))
        .containsExactly("[false,false]");
  }

  @Test
  void aLostDataFileFailsTheQueryUnlessItsLimitIsMetFirst() throws Exception {
    LakeTable table = people("coldset.damaged");
    DataFile lost = table.write(List.of(row("id", -1L))).get(0);
    DataFile first =
        table.write(IntStream.range(0, 5000).mapToObj(i -> row("id", (long) i)).toList()).get(0);
    table.table().newAppend().appendFile(first).appendFile(lost).commit();
    table.table().io().deleteFile(lost.location());

    assertThat(lake.rows("SELECT id FROM coldset.damaged LIMIT 2")).containsExactly("[0]", "[1]");
    assertThatThrownBy(() -> lake.rows("SELECT id FROM coldset.damaged"))
        .hasMessageStartingWith("cannot read coldset.damaged: ")
        .hasMessageContaining(lost.location())
        .hasMessageNotContaining("\n");
  }

  @Test
  void readsOnlyTheColumnsThatTheQueryUses() throws Exception {
    LakeTable table = people("coldset.wide");
    Random random = new Random(1);
    String noise = random.ints(200_000, 'a', 'z').mapToObj(Character::toString).collect(joining());
    DataFile file = table.append(List.of(row("name", noise, "id", 1L))).get(0);
    byte[] bytes;
    try (InputStream in = table.table().io().newInputFile(file.location()).newStream()) {
      bytes = in.readAllBytes();
    }
    // Spoils the name, which takes nearly all of the file.
    Arrays.fill(bytes, 100, bytes.length / 2, (byte) -1);
    ((InMemoryFileIO) table.table().io()).addFile(file.location(), bytes);

    assertThat(lake.rows("SELECT id FROM (SELECT * FROM coldset.wide)")).containsExactly("[1]");
    assertThatThrownBy(() -> lake.rows("SELECT w FROM coldset.wide w"))
        .hasMessageStartingWith("cannot read coldset.wide: ");
  }

  @Test
  void anErrorAfterTheFirstRowsIsNotTakenForTheEnd() {
    assertThatThrownBy(
            () -> lake.rows("SELECT if(i < 300000, i, error('too late')) FROM range(300001) t(i)"))
        .hasMessageContaining("too late");
  }

  private static LakeTable people(String name) {
    return lake.table(
        name, optional(1, "id", Types.LongType.get()), optional(2, "name", Types.StringType.get()));
  }
}
