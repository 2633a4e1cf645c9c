package dev.thaw.storage.table.write;

/**
 * One field of a table's partitioning.
 *
 * @param transform as Iceberg writes it, such as {@code day} or {@code bucket[16]}
 */
public record PartitionBy(String column, String transform) {}
