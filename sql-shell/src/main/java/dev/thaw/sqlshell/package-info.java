/**
 * `thaw sql`: one query on embedded DuckDB, which reads checked extracts of a table's files, or
 * rows from Thaw's generic reader. DuckDB itself opens no table or socket. Start at {@link
 * dev.thaw.sqlshell.QueryRunner}.
 */
@NullMarked
package dev.thaw.sqlshell;

import org.jspecify.annotations.NullMarked;
