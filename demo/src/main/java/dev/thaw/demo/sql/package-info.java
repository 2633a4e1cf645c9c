/**
 * `thaw sql`: one query on embedded DuckDB, which pulls its rows from Iceberg's generic reader.
 * DuckDB itself opens no table, file or socket. Start at {@link dev.thaw.demo.sql.QueryRunner}.
 */
@NullMarked
package dev.thaw.demo.sql;

import org.jspecify.annotations.NullMarked;
