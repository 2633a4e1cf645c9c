package dev.thaw.demo.sql;

import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericDeleteFilter;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.IdentityPartitionConverters;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.util.PartitionUtil;

/** Opens Iceberg's generic reader on a table, with its delete files applied. */
final class GenericReads {
  private GenericReads() {}

  /** It may give rows that the filter excludes, and more fields after the projection's. */
  static CloseableIterable<Record> open(Table table, Schema projection, Expression filter) {
    String mapping = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    if (mapping == null) {
      return IcebergGenerics.read(table).project(projection).where(filter).build();
    }
    // IcebergGenerics ignores the mapping, and takes an imported file's columns by position.
    NameMapping names = NameMappingParser.fromJson(mapping);
    CloseableIterable<FileScanTask> tasks = table.newScan().filter(filter).planFiles();
    return CloseableIterable.combine(
        CloseableIterable.concat(
            CloseableIterable.transform(tasks, task -> mapped(table, task, projection, names))),
        tasks);
  }

  private static CloseableIterable<Record> mapped(
      Table table, FileScanTask task, Schema projection, NameMapping names) {
    GenericDeleteFilter deletes =
        new GenericDeleteFilter(table.io(), task, table.schema(), projection);
    return deletes.filter(
        FormatModelRegistry.<Record, Object>readBuilder(
                task.file().format(), Record.class, table.io().newInputFile(task.file()))
            .project(deletes.requiredSchema())
            .idToConstant(
                PartitionUtil.constantsMap(task, IdentityPartitionConverters::convertConstant))
            .withNameMapping(names)
            .build());
  }
}
