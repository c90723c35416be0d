// Package cluster connects to Temporal and prepares its namespace.
package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/protobuf/types/known/durationpb"

	"muster/internal/config"
	"muster/internal/run"
)

// Retention is how long a namespace that we create keeps closed workflows. Muster's
// own tables hold all that matters for longer.
const Retention = 72 * time.Hour

// RequiredAttributes are the search attributes without which no inspection can start.
var RequiredAttributes = map[string]enums.IndexedValueType{
	run.NodeAttribute:  enums.INDEXED_VALUE_TYPE_KEYWORD,
	run.StateAttribute: enums.INDEXED_VALUE_TYPE_KEYWORD,
}

// OptionalAttributes are those that a namespace prepared for the first release lacks. Workflows then start without them.
var OptionalAttributes = map[string]enums.IndexedValueType{
	run.RackAttribute:  enums.INDEXED_VALUE_TYPE_KEYWORD,
	run.BatchAttribute: enums.INDEXED_VALUE_TYPE_KEYWORD,
}

// Client returns a client that connects when it is first used, so that a process can start while Temporal is down.
func Client(settings config.Temporal, log *slog.Logger) (client.Client, error) {
	security, err := tlsConfig(settings)
	if err != nil {
		return nil, err
	}
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = 2 * time.Second
	options := client.Options{
		HostPort: settings.Address, Namespace: settings.Namespace, Logger: sdkLogger{log},
		ConnectionOptions: client.ConnectionOptions{
			TLS: security,
			// Payloads are a few IDs, so compressing them only costs CPU.
			GrpcCompression: &client.GrpcCompressionNone{},
			DialOptions:     []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 10 * time.Second})},
		},
	}
	if settings.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(settings.APIKey)
	}
	return client.NewLazyClient(options)
}

func tlsConfig(settings config.Temporal) (*tls.Config, error) {
	if !settings.TLS && settings.CAFile+settings.ServerName+settings.CertFile+settings.APIKey == "" {
		return nil, nil
	}
	security := &tls.Config{ServerName: settings.ServerName, MinVersion: tls.VersionTLS12}
	if settings.CAFile != "" {
		pem, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("setting temporal.ca_file: %w", err)
		}
		if security.RootCAs = x509.NewCertPool(); !security.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("setting temporal.ca_file: %s holds no certificate in PEM", settings.CAFile)
		}
	}
	if settings.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(settings.CertFile, settings.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("settings temporal.cert_file and temporal.key_file: %w", err)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return security, nil
}

// Ping reports whether Temporal answers for the namespace.
func Ping(ctx context.Context, temporal client.Client, namespace string) error {
	_, err := temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
	return err
}

// Prepare creates the namespace and the required search attributes, where they are missing.
func Prepare(ctx context.Context, temporal client.Client, namespace string) error {
	err := Ping(ctx, temporal, namespace)
	if absent := new(serviceerror.NamespaceNotFound); errors.As(err, &absent) {
		_, err = temporal.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
			Namespace: namespace, WorkflowExecutionRetentionPeriod: durationpb.New(Retention),
		})
	}
	if err != nil {
		return err
	}
	return addAttributes(ctx, temporal, namespace, RequiredAttributes)
}

// AddOptionalAttributes only warns if it cannot, as in a namespace that others manage.
func AddOptionalAttributes(ctx context.Context, temporal client.Client, namespace string, log *slog.Logger) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if err := addAttributes(ctx, temporal, namespace, OptionalAttributes); err != nil {
		log.Warn("workflows cannot be filtered by rack and batch in the Temporal UI", "namespace", namespace, "error", err)
	}
}

// addAttributes gives the namespace those of the search attributes that it lacks.
func addAttributes(ctx context.Context, temporal client.Client, namespace string, attributes map[string]enums.IndexedValueType) error {
	have, err := temporal.OperatorService().ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: namespace})
	if err != nil {
		return err
	}
	for name, kind := range attributes {
		if _, ok := have.GetCustomAttributes()[name]; ok {
			continue
		}
		_, err := temporal.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
			Namespace: namespace, SearchAttributes: map[string]enums.IndexedValueType{name: kind},
		})
		if err != nil {
			return fmt.Errorf("adding the keyword search attribute %s: %w", name, err)
		}
	}
	return nil
}

// sdkLogger quietens the SDK, whose routine messages repeat ours without the node.
type sdkLogger struct{ log *slog.Logger }

func (l sdkLogger) Debug(string, ...any)             {}
func (l sdkLogger) Info(message string, args ...any) { l.log.Debug(message, args...) }
func (l sdkLogger) Warn(message string, args ...any) { l.log.Warn(message, args...) }

func (l sdkLogger) Error(message string, args ...any) {
	if message == "Activity error." {
		l.log.Debug(message, args...)
		return
	}
	l.log.Error(message, args...)
}
