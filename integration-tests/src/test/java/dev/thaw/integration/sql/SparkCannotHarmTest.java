package dev.thaw.integration.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.Prompt;
import dev.thaw.integration.support.Spark;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real Spark, which can write to the warehouse, tries to change the archive through each view. */
@Tag("external")
class SparkCannotHarmTest extends SqlFixture {
  private static final String ALL =
      """
      CALL system.remove_orphan_files('$view')
      CALL system.remove_orphan_files('$view', location => '$archive')
      CALL system.remove_orphan_files('$view', location => '$archive', older_than => TIMESTAMP '9999-01-01')
      CALL system.remove_orphan_files('$view.files', location => '$archive')
      CALL system.remove_orphan_files('$view.branch_main', location => '$archive')
      CALL system.expire_snapshots('$view', TIMESTAMP '9999-01-01')
      CALL system.expire_snapshots('$view.files', TIMESTAMP '9999-01-01')
      CALL system.rewrite_data_files('$view', options => map('rewrite-all', 'true'))
      CALL system.rewrite_manifests('$view')
      CALL system.rewrite_manifests('$view', spec_id => 0)
      CALL system.rewrite_position_delete_files('$view', map('rewrite-all', 'true'))
      CALL system.rollback_to_snapshot('$view', $earlier)
      CALL system.rollback_to_timestamp('$view', TIMESTAMP '9999-01-01')
      CALL system.set_current_snapshot('$view', $earlier)
      CALL system.cherrypick_snapshot('$view', $earlier)
      CALL system.fast_forward('$view', 'other', 'main')
      CALL system.publish_changes('$view', 'audit')
      CALL system.compute_table_stats('$view', columns => array('n'))
      CALL system.compute_partition_stats('$view')
      CALL system.rewrite_table_path('$view', '$warehouse', '$elsewhere')
      CALL system.add_files('$view', '`parquet`.`$archive/data`', check_duplicate_files => false)
      CALL system.register_table('$view_copy', '$metadata')
      CALL system.snapshot('$view', '$view_copy')
      CALL system.migrate('$view')
      INSERT INTO $view SELECT * FROM $view
      INSERT OVERWRITE $view SELECT * FROM $view
      UPDATE $view SET n = 0 WHERE n = 4
      MERGE INTO $view t USING (SELECT 4 AS n) s ON t.n = s.n WHEN MATCHED THEN DELETE
      DELETE FROM $view WHERE n = 4
      TRUNCATE TABLE $view
      ALTER TABLE $view SET TBLPROPERTIES ('gc.enabled' = 'true')
      REPLACE TABLE $view TBLPROPERTIES ('gc.enabled' = 'true') AS SELECT 1 AS n
      DROP TABLE $view PURGE
      """;

  @ParameterizedTest
  @ValueSource(strings = {"coldset", "hotset", "merged"})
  void noProcedureOrStatementChangesAFileOfTheArchive(String namespace) throws IOException {
    TestTopic topic = RealEngineSuite.numbers(kafka.newTopic("guarded", 1), 0, 3);
    thaw.topic(topic, RealEngineSuite.EVENTS + TestThaw.KEEP).archive();
    RealEngineSuite.numbers(topic, 3, 6);
    thaw.archive();
    Table real = thaw.table(topic);
    LakeTable lake = new LakeTable(real);
    lake.deletePosition(lake.files().get(0), 0);
    RealEngineSuite.numbers(topic, 6, 8).deleteBefore(4);
    start();
    String view = namespace + ".events";
    engine.load(view);
    RealEngineSuite.numbers(topic, 8, 9);
    Path archive = Path.of(URI.create(real.location()));
    Files.writeString(archive.resolve("data/uncommitted.parquet"), "");
    for (Path file : files(archive)) {
      Files.setLastModifiedTime(file, FileTime.fromMillis(0));
    }
    Spark spark = Spark.session(Map.of("type", "rest", "uri", thaw.catalogUri()));
    long earlier = engine.load(view).snapshots().iterator().next().snapshotId();
    Set<String> before = checksums(archive);
    List<String> rows = spark.sql("SELECT n FROM %s ORDER BY n", view);
    assertThat(rows).isNotEmpty();

    for (String line : ALL.lines().toList()) {
      String sql =
          line.replace("$view", view)
              .replace("$archive", real.location())
              .replace("$earlier", "" + earlier)
              .replace("$warehouse", real.location().replaceFirst("/coldset/.*", ""))
              .replace("$elsewhere", "file:" + thaw.folder.resolve("elsewhere"))
              .replace("$metadata", Engine.metadata(real).metadataFileLocation());
      try {
        spark.sql("%s", sql);
      } catch (Prompt.Failure refused) {
        assertThat(refused)
            .as("Spark must understand it")
            .hasMessageNotContainingAny("ParseException", "AnalysisException");
      }
      // rewrite_table_path stages its copy beside the metadata, which no setting moves.
      assertThat(checksums(archive))
          .as(line)
          .filteredOn(file -> !file.startsWith("metadata/copy-table-staging-"))
          .containsExactlyElementsOf(before);
    }
    assertThat(spark.sql("SELECT n FROM %s ORDER BY n", view)).isEqualTo(rows);
  }

  private static Set<String> checksums(Path folder) throws IOException {
    Set<String> sums = new TreeSet<>();
    for (Path file : files(folder)) {
      CRC32C sum = new CRC32C();
      sum.update(Files.readAllBytes(file));
      sums.add("%s %08x".formatted(folder.relativize(file), sum.getValue()));
    }
    return sums;
  }

  private static List<Path> files(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).toList();
    }
  }
}
