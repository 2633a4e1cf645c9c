package dev.thaw.codec.registry;

import dev.thaw.codec.format.SchemaId;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.GlueClientBuilder;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionResponse;
import software.amazon.awssdk.services.glue.model.InvalidInputException;

/**
 * Fetches schemas from AWS Glue. No other class uses the AWS SDK, so its jars are needed only once
 * this one is loaded. Thread-safe.
 */
public final class GlueSchemas implements SchemaSource {
  private final GlueClient glue;

  /** {@code accessKey} is an id and its secret, or absent for the SDK's usual credentials. */
  public GlueSchemas(
      URI url, String region, Optional<Map.Entry<String, String>> accessKey, Duration timeout) {
    GlueClientBuilder builder =
        GlueClient.builder()
            .endpointOverride(url)
            .region(Region.of(region))
            .httpClientBuilder(
                UrlConnectionHttpClient.builder().connectionTimeout(timeout).socketTimeout(timeout))
            // The caller pauses the topic and retries, so the SDK must not.
            .overrideConfiguration(
                settings ->
                    settings.apiCallTimeout(timeout).retryStrategy(AwsRetryStrategy.doNotRetry()));
    accessKey.ifPresent(
        key ->
            builder.credentialsProvider(
                StaticCredentialsProvider.create(
                    AwsBasicCredentials.create(key.getKey(), key.getValue()))));
    glue = builder.build();
  }

  @Override
  public FoundSchema fetch(SchemaQuery query) throws IOException {
    if (query.id().kind() != SchemaId.Kind.GLUE_VERSION) {
      throw query.wrongRegistry();
    }
    GetSchemaVersionResponse version = version(query.id().value()).orElseThrow(query::notFound);
    return new FoundSchema(
        FoundSchema.ofType(
            version.dataFormatAsString(),
            version.schemaDefinition(),
            Map.of(),
            query.id().toString()),
        "");
  }

  @Override
  public void probe() throws IOException {
    version(UUID.randomUUID().toString());
  }

  private Optional<GetSchemaVersionResponse> version(String id) throws IOException {
    try {
      GetSchemaVersionResponse version =
          glue.getSchemaVersion(request -> request.schemaVersionId(id));
      if (version.schemaDefinition() == null || version.dataFormatAsString() == null) {
        throw new IOException("its answer is not a schema. Check schema-registry.url");
      }
      return Optional.of(version);
    } catch (EntityNotFoundException | InvalidInputException e) {
      return Optional.empty();
    } catch (SdkException e) {
      throw new IOException(String.valueOf(e.getMessage()).lines().findFirst().orElse(""), e);
    }
  }
}
