/**
 * Clients for Confluent's, Apicurio's and AWS Glue's schema registries. Start at {@link
 * dev.thaw.codec.registry.SchemaSource}. This package uses the network, but no cache and no table.
 */
@NullMarked
package dev.thaw.codec.registry;

import org.jspecify.annotations.NullMarked;
