package offline

import "testing"

func TestOneNameInTwoNamespaces(t *testing.T) {
	const (
		table   = "hashAttribute: {name: id, type: S}"
		account = "{apiVersion: v1, kind: Namespace, metadata: {name: staging, annotations: {service-operator.aws/role-arn: 'arn:aws:iam::222233334444:role/a'}}}"
		fromMap = "stack: {valuesFrom: [{targetPath: repositoryName, configMapKeyRef: {name: a, key: b}}]}"
	)
	for _, tc := range []struct{ name, kind, first, second, more, field string }{
		{"tables", "DynamoDB", table, table, "", "tableName"},
		{"caches", "ElastiCache", "engine: redis", "engine: redis", "", "cacheName"},
		{"encrypted caches", "ElastiCache", "engine: valkey", "engine: valkey", "", "cacheName"},
		{"repositories", "ECRRepository", "", "repositoryName: orders", "", "repositoryName"},
		{"buckets anywhere", "S3Bucket", "", "stack: {region: eu-west-3}", account, "bucketName"},
		{"another name", "ECRRepository", "", "repositoryName: staging/orders", "", ""},
		{"another region", "ECRRepository", "", "stack: {region: eu-west-3}", "", ""},
		{"another account", "ECRRepository", "", "", account, ""},
		{"names from elsewhere", "ECRRepository", fromMap, fromMap, "", ""},
		{"names that AWS chooses", "SQSQueue", "", "", "", ""},
		{"service accounts", "PodIdentity", "queues: [{name: a}]", "queues: [{name: a}]", "", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			input := manifest(tc.kind, "orders", "spec: {"+tc.first+"}") + "---\n" +
				manifest(tc.kind, "orders, namespace: staging", "spec: {"+tc.second+"}") + "---\n" + tc.more
			if tc.field == "" {
				wantVerdict(t, input, "valid")
			} else {
				wantVerdict(t, input, "warning", "<stdin>:9:", tc.kind+"/orders in the namespace shop (<stdin>:1)", "set spec."+tc.field)
			}
		})
	}
}
