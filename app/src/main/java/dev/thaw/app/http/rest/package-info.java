/**
 * Iceberg's REST catalog protocol, read-only, in front of the SQL views. Start at {@link
 * dev.thaw.app.http.rest.RestCatalog}. It knows nothing of Kafka.
 */
@NullMarked
package dev.thaw.app.http.rest;

import org.jspecify.annotations.NullMarked;
