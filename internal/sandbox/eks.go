package sandbox

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
)

var eksService = service{
	errorBody: jsonErrorBody,
	throttled: &apiError{http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"},
	denied:    "AccessDeniedException", expired: "ExpiredTokenException", deniedStatus: http.StatusForbidden,
	actions: map[string]action{"DescribeCluster": reads((*Sandbox).describeCluster)},
	identify: func(r *request) (action, target string, err error) {
		name, ok := strings.CutPrefix(r.http.URL.Path, "/clusters/")
		if !ok || r.http.Method != http.MethodGet || strings.Contains(name, "/") {
			return r.http.Method + " " + r.http.URL.Path, "", nil
		}
		return "DescribeCluster", name, nil
	},
}

// certificate has the shape of a cluster's certificate authority data, and certifies nothing.
var certificate = base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\nc2FuZGJveA==\n-----END CERTIFICATE-----\n"))

// SetCluster gives an EKS cluster other values than the plausible ones that every name has.
func (s *Sandbox) SetCluster(c Cluster) {
	defer s.lock()()
	c.SubnetIDs = slices.Clone(c.SubnetIDs)
	s.clusters[c.Name] = &c
}

// RemoveCluster makes an EKS cluster not exist.
func (s *Sandbox) RemoveCluster(name string) {
	defer s.lock()()
	s.clusters[name] = nil
}

func (s *Sandbox) describeCluster(r *request) error {
	name := r.call.Target
	c, set := s.clusters[name]
	if !set {
		c = &Cluster{}
	} else if c == nil {
		return &apiError{http.StatusNotFound, "ResourceNotFoundException", "No cluster found for name: " + name + "."}
	}
	hash, subnets := md5Hex(name), c.SubnetIDs
	if len(subnets) == 0 {
		subnets = []string{"subnet-0" + hash[1:17], "subnet-0" + hash[2:18]}
	}
	host := strings.ToUpper(hash) + ".gr7." + r.region.Region + ".eks." + r.region.urlSuffix()
	r.writeJSON(fields{"cluster": fields{
		"name": name, "arn": r.region.arn("eks", "cluster/"+name),
		"version": cmp.Or(c.Version, "1.35"), "status": cmp.Or(c.Status, "ACTIVE"), "endpoint": cmp.Or(c.Endpoint, "https://"+host),
		"certificateAuthority":    fields{"data": cmp.Or(c.CertificateAuthority, certificate)},
		"accessConfig":            fields{"authenticationMode": cmp.Or(c.AuthenticationMode, "API_AND_CONFIG_MAP")},
		"kubernetesNetworkConfig": networkConfig(cmp.Or(c.ServiceCIDR, "10.100.0.0/16")),
		"resourcesVpcConfig": fields{
			"vpcId": cmp.Or(c.VPCID, "vpc-0"+hash[:16]), "subnetIds": subnets, "securityGroupIds": []string{},
			"clusterSecurityGroupId": cmp.Or(c.SecurityGroupID, "sg-0"+hash[16:]),
		},
	}})
	return nil
}

func networkConfig(cidr string) fields {
	if strings.Contains(cidr, ":") {
		return fields{"ipFamily": "ipv6", "serviceIpv6Cidr": cidr}
	}
	return fields{"ipFamily": "ipv4", "serviceIpv4Cidr": cidr}
}
