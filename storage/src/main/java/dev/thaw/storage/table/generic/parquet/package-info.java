/**
 * Generic rows from any writer's Parquet. Iceberg's library decodes the pages, but its own way from
 * a file's schema to a table's misreads unsigned numbers and old lists, so that part is here.
 */
@NullMarked
package dev.thaw.storage.table.generic.parquet;

import org.jspecify.annotations.NullMarked;
