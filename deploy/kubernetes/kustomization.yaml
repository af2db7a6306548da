apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: localmass
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
# Add newName with the registry that you push the image to.
images:
  - name: localmass
    newTag: 0.1.0
