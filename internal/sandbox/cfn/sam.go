package cfn

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
	"slices"
	"strings"
)

const (
	samTransform = "AWS::Serverless-2016-10-31"
	samPrefix    = "AWS::Serverless::"
)

type fields = map[string]any

// samExpansion writes a SAM template out as plain resources, under the logical IDs that SAM's developer guide
// lists. It keeps the first error, and never changes what it reads, since parsed templates are shared.
type samExpansion struct {
	globals fields
	// declared has the template's resources and the implicit APIs, and made the result.
	declared, made fields
	// routes has the paths that events add to each API.
	routes map[string]fields
	// renamed maps what a template may refer to, such as Function.Alias, to the logical ID that it stands for.
	renamed map[string]string
	err     error
}

// samResource is a resource of a SAM type, with its Globals merged in.
type samResource struct {
	id               string
	body, properties fields
}

func expandSAM(doc fields) (fields, error) {
	x := &samExpansion{
		globals: object(doc["Globals"]), declared: maps.Clone(object(doc["Resources"])),
		made: fields{}, routes: map[string]fields{}, renamed: map[string]string{},
	}
	for id, body := range x.declared {
		if !strings.HasPrefix(Text(object(body)["Type"]), samPrefix) {
			x.made[id] = body
		}
	}
	// APIs come last, because events add to them.
	for _, expanders := range []map[string]func(samResource){
		{"Function": x.function, "StateMachine": x.stateMachine, "LayerVersion": x.layer, "SimpleTable": x.table, "Application": x.application},
		{"Api": x.restAPI, "HttpApi": x.httpAPI},
	} {
		for _, id := range SortedKeys(x.declared) {
			body := object(x.declared[id])
			if kind, ok := strings.CutPrefix(Text(body["Type"]), samPrefix); ok && expanders[kind] != nil {
				expanders[kind](samResource{id, body, object(withGlobals(object(x.globals[kind]), object(body["Properties"])))})
				delete(x.declared, id)
			}
		}
	}
	for _, id := range SortedKeys(x.declared) {
		if typ := Text(object(x.declared[id])["Type"]); strings.HasPrefix(typ, samPrefix) {
			x.unsupported(id, "the type "+typ)
		}
	}
	out := maps.Clone(doc)
	delete(out, "Transform")
	delete(out, "Globals")
	out["Resources"] = x.made
	return x.renameAll(out), x.err
}

// withGlobals merges maps, joins lists, and lets any other value of the resource's own win.
func withGlobals(global, own any) any {
	switch global := global.(type) {
	case []any:
		if list, ok := own.([]any); ok {
			return slices.Concat(global, list)
		}
	case fields:
		if m, ok := own.(fields); ok && !isCall(global) && !isCall(m) {
			merged := fields{}
			maps.Copy(merged, global)
			for key, value := range m {
				merged[key] = withGlobals(global[key], value)
			}
			return merged
		}
	}
	return own
}

func isCall(v any) bool {
	_, _, ok := intrinsic(object(v))
	return ok
}

func (x *samExpansion) invalid(id, problem string) {
	x.err = cmp.Or(x.err, errorf("Transform %s failed with: Invalid Serverless Application Specification document. "+
		"Number of errors found: 1. Resource with id [%s] is invalid. %s", samTransform, id, problem))
}

func (x *samExpansion) unsupported(id, what string) {
	x.err = cmp.Or(x.err, errorf("The sandbox does not implement %s, which %s uses, in the transform %s", what, id, samTransform))
}

// refuse is for properties from which SAM makes resources that the sandbox would otherwise leave out unnoticed.
func (x *samExpansion) refuse(id string, properties fields, names ...string) {
	for _, name := range names {
		if properties[name] != nil {
			x.unsupported(id, "the property "+name)
		}
	}
}

// add makes a resource that belongs to r, and returns its declaration. Properties that are nil are left out.
func (x *samExpansion) add(r samResource, id, typ string, properties fields) fields {
	if x.made[id] != nil {
		x.invalid(r.id, "A resource with the generated id "+id+" already exists.")
	}
	maps.DeleteFunc(properties, func(_ string, v any) bool { return v == nil })
	body := pick(r.body, "Condition DeletionPolicy UpdateReplacePolicy")
	if id == r.id || id == x.renamed[r.id] {
		maps.Copy(body, pick(r.body, "DependsOn Metadata"))
	}
	body["Type"], body["Properties"] = typ, properties
	x.made[id] = body
	return body
}

// pick copies those of the space-separated keys that are set.
func pick(from fields, keys string) fields {
	picked := fields{}
	for key := range strings.FieldsSeq(keys) {
		if from[key] != nil {
			picked[key] = from[key]
		}
	}
	return picked
}

func ref(id string) fields               { return fields{"Ref": id} }
func getAtt(id, attribute string) fields { return fields{"Fn::GetAtt": []any{id, attribute}} }

// hashed returns a logical ID that changes with the content, so that an update makes a new resource.
func hashed(prefix string, content any) string {
	sum := sha256.Sum256([]byte(JSON(content)))
	return prefix + hex.EncodeToString(sum[:5])
}

// tagList turns SAM's map of tags into CloudFormation's list, or nil. createdBy is the key of SAM's own, if it sets one.
func tagList(r samResource, createdBy string) any {
	var list []any
	if createdBy != "" {
		list = append(list, fields{"Key": createdBy, "Value": "SAM"})
	}
	tags := object(r.properties["Tags"])
	for _, key := range SortedKeys(tags) {
		list = append(list, fields{"Key": key, "Value": tags[key]})
	}
	if list == nil {
		return nil
	}
	return list
}

// location reads a property that names an object in S3, and gives its parts the names that the plain resource has.
func (x *samExpansion) location(r samResource, property, bucket, key, version string) fields {
	given := object(r.properties[property])
	if u, err := url.Parse(Text(r.properties[property])); given == nil && err == nil && u.Scheme == "s3" && u.Host != "" && len(u.Path) > 1 {
		given = fields{"Bucket": u.Host, "Key": u.Path[1:]}
		if id := u.Query().Get("versionId"); id != "" {
			given["Version"] = id
		}
	}
	if given["Bucket"] == nil || given["Key"] == nil {
		x.invalid(r.id, "'"+property+"' is not a valid S3 Uri of the form 's3://bucket/key' with optional versionId query parameter.")
	}
	found := fields{bucket: given["Bucket"], key: given["Key"]}
	if given["Version"] != nil {
		found[version] = given["Version"]
	}
	return found
}
