package dev.thaw.sqlshell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Queries on a file that no Iceberg writer made. */
class ImportedFilesTest {
  @TempDir Path folder;

  @Test
  void givesTheFilesValuesOrNamesTheFileTheColumnAndTheReason() throws Exception {
    MessageType type =
        MessageTypeParser.parseMessageType(
            """
            message m {
              required int32 fits (UINT_32) = 1;
              required int64 huge (UINT_64) = 2;
              required int64 seen (TIMESTAMP(NANOS,true)) = 3;
            }
            """);
    Lake lake =
        imported(
            "fits long, huge long, seen timestamptz",
            WriterVersion.PARQUET_1_0,
            new SimpleGroup(type)
                .append("fits", (int) 3_000_000_000L)
                .append("huge", -1L)
                .append("seen", -1L));

    assertThat(lake.rows("SELECT fits FROM coldset.t WHERE fits > 10"))
        .containsExactly("[3000000000]");
    assertThat(lake.rows("SELECT seen FROM coldset.t WHERE seen < '1970-01-01'"))
        .containsExactly("['1969-12-31T23:59:59.999999Z']");
    assertThatThrownBy(() -> lake.rows("SELECT sum(huge) FROM coldset.t"))
        .hasMessageEndingWith(
            plain() + ": column huge: a value of the file's UINT64 does not fit the table's long");
  }

  @ParameterizedTest
  @EnumSource
  void aStringThatIsNotUtf8IsAnErrorInAnyEncoding(WriterVersion version) throws Exception {
    MessageType type = MessageTypeParser.parseMessageType("message m { required binary s = 1; }");
    Binary bytes = Binary.fromConstantByteArray(new byte[] {'a', -1});
    Lake lake = imported("s string", version, new SimpleGroup(type).append("s", bytes));

    assertThatThrownBy(() -> lake.rows("FROM coldset.t"))
        .hasMessageEndingWith(plain() + ": column s: a string is not UTF-8");
  }

  @ParameterizedTest
  @EnumSource
  void aFilterFindsTimesThatAreStoredAsMilliseconds(WriterVersion version) throws Exception {
    MessageType type =
        MessageTypeParser.parseMessageType(
            "message m { required int64 seen (TIMESTAMP(MILLIS,false)) = 1; required binary s = 2;"
                + " }");
    Group row = new SimpleGroup(type).append("seen", 1_700_000_000_001L).append("s", "é");
    Lake lake = imported("seen timestamptz, s string", version, row);

    assertThat(lake.extractedRows("FROM coldset.t WHERE seen > '2023-01-01'"))
        .containsExactly("['2023-11-14T22:13:20.001Z','\\u00E9']");
  }

  /** Returns a lake whose table coldset.t has one file, with that row. */
  private Lake imported(String columns, WriterVersion version, Group row) throws IOException {
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(plain()))
            .withType((MessageType) row.getType())
            .withWriterVersion(version)
            .withDictionaryEncoding(false)
            .build()) {
      writer.write(row);
    }
    Lake lake = new Lake(folder);
    Table table = LakeTable.create(lake, "coldset.t", TestSchemas.of(columns)).table();
    ((InMemoryFileIO) table.io()).addFile(plain().toString(), Files.readAllBytes(plain()));
    InputFile stored = table.io().newInputFile(plain().toString());
    table
        .newAppend()
        .appendFile(
            DataFiles.builder(table.spec()).withInputFile(stored).withRecordCount(1).build())
        .commit();
    return lake;
  }

  private Path plain() {
    return folder.resolve("plain.parquet");
  }
}
