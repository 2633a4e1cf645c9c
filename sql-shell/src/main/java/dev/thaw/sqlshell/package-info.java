/**
 * `thaw sql`: one query on embedded DuckDB, which pulls its rows from Thaw's generic reader. DuckDB
 * itself opens no table, file or socket. Start at {@link dev.thaw.sqlshell.QueryRunner}.
 */
@NullMarked
package dev.thaw.sqlshell;

import org.jspecify.annotations.NullMarked;
