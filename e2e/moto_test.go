//go:build moto

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/calhook/calhook/internal/local/standin"
	"github.com/calhook/calhook/internal/ops/stack"
	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

// startMoto makes the template's table and queues, under the stand-in's names.
func startMoto(t *testing.T, list vendors.List) string {
	port := freePort()
	// The version that make installs, since its differences are asserted.
	cmd := exec.Command("../.venv/moto/bin/moto_server", "--host", "127.0.0.1", "--port", port)
	cmd.Env = append(os.Environ(), "MOTO_ACCOUNT_ID="+standin.Account)
	background(t, cmd, port)

	account := testkit.Open(stack.LocalSDK("http://127.0.0.1:" + port))
	table := as[dynamodb.CreateTableInput](template.At("Resources.Ledger.Properties").Value)
	table.TableName = &account.Ledger.Table
	testkit.Must(account.Ledger.Client.CreateTable(t.Context(), &table))
	testkit.Must(account.Bucket.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &account.Bucket.Name}))
	for _, v := range list {
		testkit.Must(account.SQS.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new(v.Name + ".fifo"), Attributes: queueAttributes(v.Resource("Queue"))}))
		account.CreateSecret(v.Name)
		account.PutSecret(v.Name, v.ExampleSecret())
	}
	return account.Endpoint
}

func TestScenariosOnMoto(t *testing.T) {
	running, _ := runBinaries(t, startMoto(t, testkit.Vendors))
	runScenarios(t, running)
}

func TestContractOfMoto(t *testing.T) { runContract(t, startMoto(t, vendors.Default), true) }
