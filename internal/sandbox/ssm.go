package sandbox

import (
	"net/http"
	"regexp"
)

var ssmService = service{
	identify: identifyJSON, errorBody: jsonErrorBody,
	throttled: badRequest("ThrottlingException", "Rate exceeded"),
	denied:    "AccessDeniedException", expired: "ExpiredTokenException", deniedStatus: http.StatusBadRequest,
	actions: map[string]action{"GetParameter": reads(jsonAction((*Sandbox).getParameter))},
}

// publicImage matches the parameters in which AWS publishes its machine images.
var publicImage = regexp.MustCompile(`^/aws/service/(` +
	`eks/optimized-ami/1\.\d\d/amazon-linux-2023/(x86_64/(standard|nvidia|neuron)|arm64/(standard|nvidia))/recommended/image_id|` +
	`eks/optimized-ami/1\.(2\d|3[0-2])/amazon-linux-2(-arm64|-gpu)?/recommended/image_id|` +
	`bottlerocket/aws-k8s-1\.\d\d(-nvidia|-fips)?/(x86_64|arm64)/latest/image_id|` +
	`ecs/optimized-ami/.+/image_id|ami-(amazon-linux|windows)-latest/[^/]+)$`)

// SetParameter sets an SSM parameter in every account and region. An empty value removes it.
func (s *Sandbox) SetParameter(name, value string) {
	defer s.lock()()
	s.parameters[name] = value
}

// parameter is empty if there is none of that name.
func (s *Sandbox) parameter(scope Scope, name string) string {
	value, set := s.parameters[name]
	if !set && publicImage.MatchString(name) {
		return "ami-0" + md5Hex(scope.Region + name)[:16]
	}
	return value
}

func (s *Sandbox) getParameter(r *request, in struct {
	Name           string
	WithDecryption bool
},
) (fields, error) {
	value := s.parameter(r.region.Scope, in.Name)
	if value == "" {
		return nil, badRequest("ParameterNotFound", "Parameter %s not found.", in.Name)
	}
	return fields{"Parameter": fields{"Name": in.Name, "Type": "String", "Value": value, "Version": 1, "DataType": "text"}}, nil
}
