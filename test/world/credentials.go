package world

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

type keyPair struct{ cert, key []byte }

// servingKeys are shared by the clusters of a process, since RSA keys are slow to make.
var servingKeys = sync.OnceValues(func() (pair keyPair, err error) {
	pair.cert, pair.key, err = certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	return pair, err
})

func (c *Cluster) issueCredentials(address string) error {
	serving, err := servingKeys()
	if err != nil {
		return err
	}
	accountsKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"tls.crt": serving.cert, "tls.key": serving.key, "accounts.key": accountsKey,
		"tokens.csv": []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(c.Dir, name), content, 0o600); err != nil {
			return err
		}
	}
	c.Config = &rest.Config{
		Host: "https://" + address, BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{},
		// A test's watches can fill an HTTP/2 connection, and the server then refuses the odd request with PROTOCOL_ERROR.
		TLSClientConfig: rest.TLSClientConfig{CAData: serving.cert, NextProtos: []string{"http/1.1"}},
	}
	c.Kubeconfig, err = c.writeKubeconfig(token, metav1.NamespaceDefault)
	return err
}

// KubeconfigIn writes an administrator's kubeconfig whose default namespace is the one given, and returns its path.
func (c *Cluster) KubeconfigIn(namespace string) (string, error) {
	return c.writeKubeconfig(c.Config.BearerToken, namespace)
}

// KubeconfigOf writes a kubeconfig that acts as an existing service account, and returns its path.
func (c *Cluster) KubeconfigOf(ctx context.Context, namespace, serviceAccount string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: serviceAccount}}
	request := &authenticationv1.TokenRequest{}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("request a token for %s/%s: %w", namespace, serviceAccount, err)
	}
	return c.writeKubeconfig(request.Status.Token, namespace)
}

func (c *Cluster) writeKubeconfig(token, namespace string) (string, error) {
	const name = "local"
	path := filepath.Join(c.Dir, "kubeconfig-"+rand.Text()[:8])
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
