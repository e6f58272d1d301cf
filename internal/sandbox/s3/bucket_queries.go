package s3

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

// bucketQuery names the read of a bucket that a query asks for, or returns "". CDK makes these before it uploads an asset.
func bucketQuery(query url.Values) string {
	switch {
	case len(query) == 1 && query.Has("location"):
		return "GetBucketLocation"
	case len(query) == 1 && query.Has("encryption"):
		return "GetBucketEncryption"
	case query.Get("list-type") != "2":
		return ""
	}
	for name := range query {
		if name != "list-type" && name != "prefix" && name != "max-keys" && name != "continuation-token" && name != "encoding-type" {
			return ""
		}
	}
	return "ListObjectsV2"
}

func getBucketLocation(r *core.Request, b *bucket) error {
	region := b.scope.Region
	if region == "us-east-1" {
		region = "" // as AWS has it
	}
	r.Out.Text("LocationConstraint", region)
	return nil
}

func getBucketEncryption(r *core.Request, _ *bucket) error {
	r.Out.Element("ServerSideEncryptionConfiguration", func() {
		r.Out.Element("Rule", func() {
			r.Out.Element("ApplyServerSideEncryptionByDefault", func() { r.Out.Fields("SSEAlgorithm", "AES256") })
		})
	})
	return nil
}

func listObjects(r *core.Request, b *bucket) error {
	query := r.HTTP.URL.Query()
	limit, err := strconv.Atoi(query.Get("max-keys"))
	if err != nil || limit < 1 || limit > 1000 {
		limit = 1000
	}
	var keys []string
	for _, key := range core.SortedKeys(b.objects) {
		if strings.HasPrefix(key, query.Get("prefix")) && key > query.Get("continuation-token") {
			keys = append(keys, key)
		}
	}
	page := keys[:min(limit, len(keys))]
	r.Out.Element("ListBucketResult", func() {
		r.Out.Fields("Name", r.Call.Target, "KeyCount", strconv.Itoa(len(page)), "IsTruncated", strconv.FormatBool(len(keys) > limit))
		if len(keys) > limit {
			r.Out.Fields("NextContinuationToken", page[limit-1])
		}
		for _, key := range page {
			o := b.objects[key]
			r.Out.Element("Contents", func() {
				r.Out.Fields("Key", key, "Size", strconv.Itoa(len(o.Body)), "LastModified", core.Timestamp(o.modified))
			})
		}
	})
	return nil
}
