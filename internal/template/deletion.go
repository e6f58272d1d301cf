package template

// DeletionPolicy says what deleting a stack does to one of its resources: Delete, Retain, Snapshot or Unknown.
func DeletionPolicy(resource *Node) string {
	policy, typeName := resource.Get("DeletionPolicy"), resource.Get("Type").Scalar()
	switch text := policy.Scalar(); {
	case text == "Delete", text == "Retain", text == "Snapshot":
		return text
	case text == "RetainExceptOnCreate":
		return "Retain"
	case policy != nil, typeName == "":
		return "Unknown"
	case typeName == "AWS::RDS::DBCluster", typeName == "AWS::RDS::DBInstance" && resource.Get("Properties").Get("DBClusterIdentifier") == nil:
		return "Snapshot"
	}
	return "Delete"
}
