// Package rds simulates the final snapshots that CloudFormation takes of databases.
package rds

import (
	"maps"
	"net/http"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

type snapshot struct {
	scope      core.Scope
	id, source string
	tags       map[string]string
}

// snapshots are those of instances or of clusters. RDS keeps the two apart, and names their parts alike.
type snapshots struct {
	// noun is DBSnapshot or DBClusterSnapshot, and sourceKey the element that names the database.
	noun, sourceKey string
	arnType, absent string
	all             []snapshot
}

// New adds the service to a world.
func New(w *core.World) {
	instances := &snapshots{noun: "DBSnapshot", sourceKey: "DBInstanceIdentifier", arnType: "snapshot", absent: "DBSnapshotNotFound"}
	clusters := &snapshots{noun: "DBClusterSnapshot", sourceKey: "DBClusterIdentifier", arnType: "cluster-snapshot", absent: "DBClusterSnapshotNotFoundFault"}
	w.Providers["AWS::RDS::DBInstance"] = core.Provider{Snapshot: instances.take, Delete: func(core.Resource) {}}
	w.Providers["AWS::RDS::DBCluster"] = core.Provider{Snapshot: clusters.take, Delete: func(core.Resource) {}}
	w.APIs["rds"] = core.QueryAPI("http://rds.amazonaws.com/doc/2014-10-31/", map[string]core.Handler{
		"DescribeDBSnapshots":        core.Query("DBSnapshotIdentifier", instances.describe),
		"DescribeDBClusterSnapshots": core.Query("DBClusterSnapshotIdentifier", clusters.describe),
	})
}

func (s *snapshots) take(db core.Resource) {
	taken := snapshot{scope: db.Scope, id: strings.ToLower(db.StackName + "-snapshot-" + db.LogicalID + "-" + db.UUID[:8]), source: db.Name}
	if db.Properties["CopyTagsToSnapshot"] == "true" {
		taken.tags = maps.Clone(db.StackTags)
	}
	s.all = append(s.all, taken)
}

func (s *snapshots) arn(of snapshot) string { return of.scope.ARN("rds", s.arnType+":"+of.id) }

func (s *snapshots) describe(r *core.Request) error {
	wanted := r.Param(s.noun + "Identifier")
	var found []snapshot
	for _, one := range s.all {
		if one.scope == r.Scope && (wanted == "" || strings.EqualFold(wanted, one.id) || wanted == s.arn(one)) {
			found = append(found, one)
		}
	}
	if wanted != "" && found == nil {
		return &core.Error{Status: http.StatusNotFound, Code: s.absent, Message: s.noun + " " + wanted + " not found."}
	}
	r.Out.Element(s.noun+"s", func() {
		for _, one := range found {
			r.Out.Element(s.noun, func() { s.write(r, one) })
		}
	})
	return nil
}

func (s *snapshots) write(r *core.Request, one snapshot) {
	r.Out.Fields(s.noun+"Identifier", one.id, s.noun+"Arn", s.arn(one), s.sourceKey, one.source, "SnapshotType", "manual", "Status", "available")
	r.Out.Element("TagList", func() {
		for _, key := range core.SortedKeys(one.tags) {
			r.Out.Element("Tag", func() { r.Out.Fields("Key", key, "Value", one.tags[key]) })
		}
	})
}
